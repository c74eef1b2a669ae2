// Everything that a program needs to run tasks. Target: weft::scheduler.
#pragma once

#include "weft/scheduler/blocking.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/channel.hpp"
#include "weft/scheduler/condition_variable.hpp"
#include "weft/scheduler/mutex.hpp"
#include "weft/scheduler/run.hpp"
#include "weft/scheduler/select.hpp"
#include "weft/scheduler/semaphore.hpp"
#include "weft/scheduler/shared_mutex.hpp"
#include "weft/scheduler/task.hpp"
#include "weft/scheduler/task_group.hpp"
#include "weft/scheduler/task_handle.hpp"
#include "weft/scheduler/task_local.hpp"
#include "weft/scheduler/timer.hpp"
