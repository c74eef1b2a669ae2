// gRPC and Connect. The headers that `weft_add_protos` generates include this.
#pragma once

#include "weft/rpc/client.hpp"
#include "weft/rpc/metadata.hpp"
#include "weft/rpc/service.hpp"
