"""The services of compose.yaml as real processes on loopback, with its own commands and environments."""

import getpass
import json
import os
import re
import shutil
import signal
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from prognosig_contracts.addresses import LOOPBACK, bindable_port
from prognosig_serving.background import running

ROOT = Path(__file__).parents[1]
PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
PROGRAMS = {name: shutil.which(name, path=PATH) for name in ("docker-compose", "initdb", "nginx", "openssl", "weed")}
# PostgreSQL refuses to run as root.
DATABASE_USER = "postgres" if os.geteuid() == 0 else getpass.getuser()


def compose(secrets):
    command = [PROGRAMS["docker-compose"], "--env-file", secrets, "--profile", "tls", "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, env={"PATH": PATH})


def free_port():
    return bindable_port(LOOPBACK, 0)


def wait_until(ready, what):
    deadline = time.monotonic() + 120
    while not ready():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)


def answers(url, **options):
    try:
        return httpx.get(url, trust_env=False, **options).is_success
    except httpx.TransportError:
        return False


@contextmanager
def process(command, stop=signal.SIGTERM, **options):
    with subprocess.Popen(list(map(str, command)), start_new_session=True, **options) as started:
        try:
            yield
        finally:
            os.killpg(started.pid, stop)


class Stack:
    def __init__(self, secrets, folder):
        self.folder, self.ports = folder, {name: free_port() for name in ("5432", "8333", "5000", "8443")}
        text = re.sub(
            r"(postgres|s3|mlflow|127\.0\.0\.1):(5432|8333|5000)\b",
            lambda match: f"{LOOPBACK}:{self.ports[match[2]]}",
            compose(secrets).stdout,
        )
        self.services = json.loads(text.replace("0.0.0.0", LOOPBACK))["services"]

    def environment(self, service):
        return os.environ | {"PATH": PATH, "NO_PROXY": LOOPBACK} | self.services[service]["environment"]

    def database(self, program, *arguments, **options):
        """Runs one of PostgreSQL's client programs."""
        address = {"PGHOST": LOOPBACK, "PGPORT": str(self.ports["5432"]), "PGUSER": "mlflow"}
        environment = self.environment("postgres")
        environment |= address | {"PGPASSWORD": environment["POSTGRES_PASSWORD"]}
        return subprocess.run([program, *arguments], env=environment, capture_output=True, **options)

    @contextmanager
    def postgres(self):
        folder, environment = self.folder / "postgres", self.environment("postgres")
        folder.mkdir()
        (folder / "password").write_text(environment["POSTGRES_PASSWORD"])
        shutil.chown(folder, DATABASE_USER)
        options = {"user": DATABASE_USER, "cwd": folder, "env": environment}
        create = ["initdb", "-D", "data", "-U", "mlflow", "-A", "scram-sha-256", "--pwfile", "password", "--no-sync"]
        subprocess.run([*create, "--encoding", "UTF8"], check=True, capture_output=True, **options)
        with process(
            ["postgres", "-D", "data", "-h", LOOPBACK, "-p", self.ports["5432"], "-k", ""], signal.SIGINT, **options
        ):
            wait_until(lambda: self.database("createdb", "mlflow").returncode == 0, "PostgreSQL")
            yield

    @contextmanager
    def s3(self):
        folder = self.folder / "s3"
        folder.mkdir(exist_ok=True)
        command = [part.replace("/data", str(folder)) for part in self.services["s3"]["command"]]
        ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        command += [f"-{name}={port}" for name, port in (ports | {"s3.port": self.ports["8333"]}).items()]
        with process([PROGRAMS["weed"], *command], env=self.environment("s3"), cwd=folder):
            wait_until(lambda: answers(self.services["s3"]["healthcheck"]["test"][-1]), "SeaweedFS")
            yield

    @contextmanager
    def mlflow(self):
        def python(service):
            return [
                sys.executable,
                *(str(self.ports.get(part, part)) for part in self.services[service]["command"][1:]),
            ]

        folder = ROOT / "deploy/registry"
        with process(python("mlflow"), env=self.environment("mlflow") | {"TMPDIR": str(self.folder)}, cwd=folder):
            wait_until(lambda: answers(f"http://{LOOPBACK}:{self.ports['5000']}/health"), "MLflow")
            subprocess.run(python("accounts"), env=self.environment("accounts"), cwd=folder, check=True)
            yield

    @contextmanager
    def service(self):
        """Gives a client that reaches the service through the TLS proxy, with a key."""
        folder, environment = self.folder / "proxy", self.environment("service")
        folder.mkdir()
        certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
        subprocess.run(
            ["openssl", *certify.split(), f"subjectAltName=IP:{LOOPBACK}"], cwd=folder, check=True, capture_output=True
        )
        with ExitStack() as stack:
            url = stack.enter_context(
                running(["prognosig", "serve"], environment | {"PROGNOSIG_HOME": str(self.folder / "data")})
            )
            server = (ROOT / "deploy/proxy.conf").read_text().replace("/etc/nginx/tls", str(folder))
            server = server.replace("8443", f"{LOOPBACK}:{self.ports['8443']}").replace("http://service:3000", url)
            scratch = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
            (folder / "nginx.conf").write_text(
                f"daemon off; pid pid; events {{}} http {{ access_log off; {scratch}\n{server} }}"
            )
            stack.enter_context(process([PROGRAMS["nginx"], "-p", folder, "-c", "nginx.conf", "-e", "stderr"]))
            address, trust = (
                f"https://{LOOPBACK}:{self.ports['8443']}",
                ssl.create_default_context(cafile=folder / "cert.pem"),
            )
            wait_until(lambda: answers(f"{address}/readyz", verify=trust), "nginx")
            key = {"Authorization": f"Bearer {environment['PROGNOSIG_API_KEYS']}"}
            yield stack.enter_context(
                httpx.Client(base_url=address, verify=trust, headers=key, trust_env=False, timeout=60)
            )
