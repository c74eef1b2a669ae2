"""gdb commands for Weft's tasks, in a live process or a core file, on x86-64.

(gdb) source weft.py
(gdb) weft tasks
(gdb) weft bt 3
(gdb) weft gcore FILE
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import gdb  # type: ignore[import-not-found,import-untyped,unused-ignore]
import gdb.unwinder  # type: ignore[import-not-found,import-untyped,unused-ignore]

WORD = 8
PAGE = 4096
RED_ZONE = 128
WAIT_IS_OPEN, WAIT_IS_ON_THREAD, WAIT_IS_PARKED = 1, 4, 8
# What Boost.Context's jump_fcontext leaves on a stack, from 1.81 on, by word.
SAVED_REGISTERS = {"r12": 2, "r13": 3, "r14": 4, "r15": 5, "rbx": 6, "rbp": 7, "rip": 8}


class View(NamedTuple):
    """weft::detail::DebuggerView."""

    next: int
    previous: int
    name: int
    mappings: int
    newest_worker: int
    mapping_base: int
    tasks_per_mapping: int
    task_size: int
    task_name: int
    task_wait_state: int
    task_wait_reason: int
    task_stack: int
    stack_registers: int
    stack_memory: int
    worker_older: int
    worker_task: int
    worker_thread_id: int


@dataclass(frozen=True)
class Task:
    scheduler: str
    name: str
    state: str
    thread_id: int | None
    registers: int  # Where they were saved, or 0 if it has not run yet.
    stack: range


def read(address: int, size: int = WORD) -> int:
    return int.from_bytes(gdb.selected_inferior().read_memory(address, size), "little")


def text(address: int) -> str:
    return str(gdb.Value(address).cast(gdb.lookup_type("char").pointer()).string(errors="replace"))


def chain(first: int, link_offset: int) -> Iterator[int]:
    while first:
        yield first
        first = read(first + link_offset)


def ring(root: int) -> Iterator[int]:
    """The elements of a Boost.Intrusive list."""
    element = root and read(root)
    while element != root:
        yield element
        element = read(element)


def tasks_of(view: View) -> Iterator[Task]:
    threads = {
        read(worker + view.worker_task): read(worker + view.worker_thread_id, 4)
        for worker in chain(read(view.newest_worker), view.worker_older)
    }
    for mapping in ring(view.mappings):
        base = read(mapping + view.mapping_base)
        for task in range(base, base + view.tasks_per_mapping * view.task_size, view.task_size):
            if not (name := read(task + view.task_name)):
                continue
            state = f"on thread {threads[task]}" if task in threads else "runnable"
            wait = read(task + view.task_wait_state, 4)
            if wait & WAIT_IS_OPEN and wait & (WAIT_IS_PARKED | WAIT_IS_ON_THREAD):
                state = f"waiting: {text(read(task + view.task_wait_reason))}"
            stack = read(task + view.task_stack)
            registers = stack and read(stack + view.stack_registers)
            low = stack and read(stack + view.stack_memory)
            memory = range(low, stack and low + read(stack + view.stack_memory + WORD))
            yield Task(text(view.name), text(name), state, threads.get(task), registers, memory)


def all_tasks() -> Iterator[Task]:
    for view in ring(read(int(gdb.parse_and_eval("(long) &weft_schedulers")))):
        yield from tasks_of(View(*(read(view + WORD * i) for i in range(len(View._fields)))))


def thread_of(task: Task) -> Any:
    [thread] = (t for t in gdb.selected_inferior().threads() if t.ptid[1] == task.thread_id)
    return thread


def used_stack(task: Task) -> range:
    """From the page of its stack pointer to the top, where its thread-locals are."""
    pointer = task.registers
    if task.thread_id:
        selected = gdb.selected_thread()
        thread_of(task).switch()
        pointer = int(gdb.newest_frame().read_register("rsp"))
        selected.switch()
    if pointer not in task.stack:
        return range(0)
    return range(max((pointer - RED_ZONE) // PAGE * PAGE, task.stack.start), task.stack.stop)


class FrameId(NamedTuple):
    sp: Any
    pc: Any


class IntoTask(gdb.unwinder.Unwinder):  # type: ignore[misc,unused-ignore]
    """Makes a task seem to be the innermost frame's caller. A core's registers cannot be set."""

    def __init__(self) -> None:
        super().__init__("weft")
        self.registers = 0
        self.innermost = 0

    def __call__(self, frame: Any) -> Any:
        # Not by its level, which is above 0 if calls were inlined into it.
        if not self.registers or int(frame.read_register("rsp")) != self.innermost:
            return None
        values = {name: read(self.registers + WORD * at) for name, at in SAVED_REGISTERS.items()}
        values["rsp"] = self.registers + WORD * (SAVED_REGISTERS["rip"] + 1)
        pointer = gdb.lookup_type("char").pointer()
        below = gdb.Value(self.registers).cast(pointer)
        caller = frame.create_unwind_info(FrameId(below, frame.read_register("rip")))
        for name, value in values.items():
            caller.add_saved_register(name, gdb.Value(value.to_bytes(WORD, "little"), pointer))
        return caller

    def follow(self, registers: int) -> None:
        self.innermost = int(gdb.newest_frame().read_register("rsp"))
        self.registers = registers
        gdb.invalidate_cached_frames()


into_task = IntoTask()


class ListTasks(gdb.Command):  # type: ignore[misc,unused-ignore]
    """List the tasks of every scheduler: number, scheduler, name and state."""

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        for number, task in enumerate(all_tasks(), 1):
            print(f"{number:>6}  {task.scheduler:<8}  {task.name:<32}  {task.state}")


class Backtrace(gdb.Command):  # type: ignore[misc,unused-ignore]
    """Show a task's stack: weft bt NUMBER [OPTIONS OF backtrace]."""

    def invoke(self, argument: str, _from_tty: bool) -> None:
        number, _, options = argument.partition(" ")
        task = next((t for n, t in enumerate(all_tasks(), 1) if str(n) == number), None)
        if task is None:
            raise gdb.GdbError('Give the number of a task, as "weft tasks" shows it.')
        if task.thread_id:
            gdb.execute(f"thread apply {thread_of(task).num} backtrace {options}")
        elif not task.registers:
            print("It has not run yet.")
        else:
            print("The first frame is the current thread's. The task's follow it.")
            into_task.follow(task.registers)
            try:
                gdb.execute(f"backtrace {options}")
            finally:
                into_task.follow(0)


class WriteCore(gdb.Command):  # type: ignore[misc,unused-ignore]
    """Write a core file that has the tasks' stacks: weft gcore FILE.

    gdb's own gcore gives up on a mapping at its first guard marker. The kernel's cores are whole.
    """

    def invoke(self, argument: str, _from_tty: bool) -> None:
        if not argument:
            raise gdb.GdbError("Give the name of the file to write.")
        gdb.execute(f"gcore {argument}")
        with open(argument, "r+b") as core:
            table, entry_size, count = struct.unpack("<32xQ14xHH", core.read(58))
            core.seek(table)
            segments = [struct.unpack_from("<8xQQ8xQ", core.read(entry_size)) for _ in range(count)]
            for used in filter(None, map(used_stack, all_tasks())):
                for offset, start, size in segments:
                    if start <= used.start < start + size:
                        core.seek(offset + used.start - start)
                        core.write(gdb.selected_inferior().read_memory(used.start, len(used)))


class Prefix(gdb.Command):  # type: ignore[misc,unused-ignore]
    """Inspect Weft's tasks."""


gdb.unwinder.register_unwinder(None, into_task, replace=True)
Prefix("weft", gdb.COMMAND_STACK, prefix=True)
ListTasks("weft tasks", gdb.COMMAND_STACK)
Backtrace("weft bt", gdb.COMMAND_STACK)
WriteCore("weft gcore", gdb.COMMAND_FILES)
