"""Real processes in a DDS domain of their own, and a node with which to talk to them."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import rclpy
from filelock import FileLock, Timeout
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

PATIENCE_S = 60.0
"""Long enough for a busy machine. It is spent only by a test that fails."""


class Process:
    """A process whose stdout and stderr are kept together."""

    def __init__(self, command, env, **options):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log}
        self.popen = subprocess.Popen(list(map(str, command)), env=env, start_new_session=True, **streams | options)

    @property
    def output(self):
        return Path(self._log.name).read_text(errors="replace")

    @property
    def own_lines(self):
        """Without Fast DDS's complaints about a port that a process in any other domain holds at the moment."""
        return [line for line in self.output.splitlines() if "Failed init_port" not in line]

    @property
    def status(self):
        """The exit status, or None while it runs."""
        return self.popen.poll()

    def family(self):
        """The command lines of this process and all that it started, orphans too, by process id."""
        members = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.getsid(int(folder.name)) == self.popen.pid and (line := (folder / "cmdline").read_text()):
                    members[int(folder.name)] = line.split("\0")
        return members

    def node_pid(self, name):
        """The process id of one of the graph's nodes, or None."""
        return next((pid for pid, words in self.family().items() if f"__node:={name}" in words), None)

    def stop(self, number=signal.SIGINT):
        """Send a signal, and return the exit status."""
        self.popen.send_signal(number)
        return self.popen.wait(PATIENCE_S)

    def close(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.popen.terminate()
            self.popen.wait(5)
        for pid in self.family():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.popen.wait()
        self._log.close()


class Domain:
    """A context manager. Callbacks and timers of `node` run only within `wait_for`, `spin` and `call`."""

    def __init__(self):
        self._exits = contextlib.ExitStack()
        self.id = self._claim()
        logs = self._exits.enter_context(tempfile.TemporaryDirectory())
        self.env = {**os.environ, "ROS_DOMAIN_ID": str(self.id), "ROS_LOG_DIR": logs}
        self.processes = []
        context = rclpy.Context()
        rclpy.init(args=[], context=context, domain_id=self.id, signal_handler_options=SignalHandlerOptions.NO)
        self._exits.callback(context.try_shutdown)
        self.node = rclpy.create_node("test", context=context, start_parameter_services=False)
        self._exits.callback(self.node.destroy_node)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._clients = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._exits.close()

    def start(self, *command, **options):
        """Start any program in this domain. `options` go to `subprocess.Popen`."""
        self.processes.append(Process(command, self.env, **options))
        self._exits.callback(self.processes[-1].close)
        return self.processes[-1]

    def start_cli(self, *arguments, **options):
        """Start `wrist-intention ARGUMENTS`."""
        return self.start(sys.executable, "-m", "wrist_intention", *arguments, **options)

    def start_node(self, executable, *remaps, **parameters):
        """Start one node. `remaps` are as `__ns:=/ann`."""
        arguments = [word for remap in remaps for word in ("-r", remap)]
        arguments += [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        return self.start(sys.executable, "-m", "wrist_intention.nodes", executable, "--ros-args", *arguments)

    def listen(self, kind, topic, qos=1000):
        """Return a list that grows with the topic's messages."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def call(self, service, kind=Trigger, request=None):
        """Call a service, and return its response."""
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        self.wait_for(self._clients[service].service_is_ready, f"the service {service}")
        future = self._clients[service].call_async(request or kind.Request())
        self.wait_for(future.done, f"an answer from {service}")
        return future.result()

    def wait_for(self, condition, what="the condition", seconds=PATIENCE_S):
        """Spin until `condition()` is true, and return its value. Fail with the processes' output otherwise."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            if time.monotonic() > deadline:
                outputs = "\n".join(f"--- {p.popen.args}: {p.status}\n{p.output[-4000:]}" for p in self.processes)
                raise AssertionError(f"Waited in vain for {what}.\n{outputs}")
            self.spin(0.02)
        return value

    def spin(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(left)

    def _claim(self):
        for number in range(60, 100):
            with contextlib.suppress(Timeout):
                lock = FileLock(Path(tempfile.gettempdir()) / f"wrist-intention-{os.getuid()}-domain-{number}.lock")
                self._exits.enter_context(lock.acquire(timeout=0))
                return number
        raise RuntimeError("Every DDS domain for tests is in use.")
