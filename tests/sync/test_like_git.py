"""Remotes behave as git does for the same configuration. git runs beside gitstate wherever it can show that."""

import base64
import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from gitstate.errors import SyncFailure
from gitstate.sync.transports.ssh import command_from
from tests.support import GITSTATE, bare, commit_count, eventually, git
from tests.sync.proxies import relay
from tests.sync.remotes import PASSWORD

needs_sh = pytest.mark.skipif(os.name != "posix", reason="uses shell scripts")


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def signed_url(https, origin):
    return f"{https.url.replace('//', f'//user:{PASSWORD}@')}/origin.git"


PROXY_CASES = [
    ({"HTTPS_PROXY": "http://A"}, {}, "A"),
    ({"https_proxy": "A"}, {}, "A"),
    ({"https_proxy": "socks5://A"}, {}, "A"),
    ({"ALL_PROXY": "socks5h://A"}, {}, "A"),
    ({"http_proxy": "http://A", "HTTP_PROXY": "http://A"}, {}, ""),
    ({"https_proxy": "http://A", "HTTPS_PROXY": "http://B", "all_proxy": "http://B"}, {}, "A"),
    ({"https_proxy": "http://A", "NO_PROXY": "example.invalid, 127.0.0.1"}, {}, ""),
    ({"https_proxy": "http://A"}, {"http.proxy": "B"}, "B"),
    ({"https_proxy": "http://A"}, {"http.proxy": ""}, ""),
    ({}, {"http.URL/.proxy": "A", "http.proxy": "B", "http.URL/elsewhere.proxy": "B"}, "A"),
    ({}, {"http.proxy": "A", "remote.origin.proxy": "B"}, "B"),
]


def test_the_proxy_that_is_used(machine, https, signed_url, opened, monkeypatch):
    laptop, proxies = machine("laptop", signed_url), {name: opened(relay()) for name in "AB"}

    def used_by(work):
        before = {name: proxy.uses for name, proxy in proxies.items()}
        work()
        return "".join(name for name, proxy in proxies.items() if proxy.uses > before[name])

    def filled(text):
        return re.sub("[AB]$", lambda name: proxies[name[0]].address, text).replace("URL", https.url)

    for variables, settings, expected in PROXY_CASES:
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, filled(value))
            for key, value in settings.items():
                git(laptop.home, "config", filled(key), filled(value))
            found = used_by(lambda: git(laptop.home, "ls-remote")), used_by(laptop.sync)
        assert found == (expected, expected), (variables, settings)
        for key in settings:
            git(laptop.home, "config", "--unset", filled(key))


def test_certificates_and_credentials(machine, https, origin, signed_url, home, monkeypatch):
    laptop = machine("laptop", signed_url)
    git(home, "config", "--global", "--unset", "http.sslCAInfo")
    with monkeypatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(https.authority))  # the system's trust store, as Linux has it
        laptop.sync()
    shutil.copy(https.authority, home / "ca.pem")
    git(home, "config", "--global", f"http.{https.url}.sslCAInfo", "~/ca.pem")
    git(laptop.home, "remote", "set-url", "origin", f"{https.url}/origin.git")
    (home / ".netrc").write_text(f"machine 127.0.0.1 login user password {PASSWORD}\n")
    git(laptop.home, "ls-remote")
    laptop.sync()
    (home / ".netrc").unlink()
    header = f"Authorization: Basic {base64.b64encode(f'user:{PASSWORD}'.encode()).decode()}"
    git(laptop.home, "config", "http.extraHeader", header)
    git(laptop.home, "ls-remote")
    laptop.sync()


@needs_sh
@pytest.mark.parametrize(
    ("variables", "setting"),
    [
        ({"GIT_SSH_COMMAND": "\"$HOME/my tools/ssh\" -i 'a key'"}, None),
        ({"GIT_SSH_COMMAND": 'MARK=set "$HOME"/my\\ tools/ssh'}, None),
        ({"GIT_SSH_COMMAND": "~/'my tools'/wrapper"}, "false"),
        ({"GIT_SSH": "false"}, "~/'my tools'/ssh -4"),
        ({"GIT_SSH": "TOOLS/wrapper"}, None),
        ({"GIT_SSH": "TOOLS/plink"}, None),
        ({"GIT_SSH": "TOOLS/TortoisePlink.exe"}, None),
        ({"GIT_SSH": "TOOLS/wrapper", "GIT_SSH_VARIANT": "plink"}, None),
    ],
)
def test_the_ssh_command(machine, origin, home, monkeypatch, variables, setting):
    """Stand-ins note their arguments, and run the remote command here."""
    tools, log = home / "my tools", home / "log"
    for name in ("ssh", "wrapper", "plink", "TortoisePlink.exe"):
        note = f'printf "%s|" "{name}" "$MARK" "$@" > "{log}"'
        script(
            tools / name, f'case " $* " in *" -G "*) exit 0;; esac\n{note}\nfor last; do :; done\nexec sh -c "$last"'
        )
    for name, value in variables.items():
        monkeypatch.setenv(name, value.replace("TOOLS", str(tools)))
    laptop = machine("laptop")
    if setting:
        git(laptop.home, "config", "core.sshCommand", setting)
    git(laptop.home, "remote", "add", "origin", f"ssh://me@storage.invalid:2222{origin}")
    calls = []
    for work in (lambda: git(laptop.home, "-c", "protocol.version=0", "ls-remote"), laptop.sync):
        work()
        calls.append(re.sub(r"-x\||-batch\||-o\|\w+=\w+\|", "", log.read_text()))
        log.unlink()
    assert calls[0] == calls[1] and "2222|me@storage.invalid|git-upload-pack" in calls[1]


def test_an_ssh_command_where_there_is_no_shell(home):
    command = command_from('A=1 "C:\\Program Files\\ssh.exe" -i "$HOME/a key"', None)
    assert command[:2] == (["C:\\Program Files\\ssh.exe", "-i", f"{home}/a key"], {"A": "1"})


@pytest.mark.parametrize("way", ["pushurl", "pushInsteadOf", "second url"])
def test_where_pushes_go(machine, origin, tmp_path, way):
    laptop, other = machine("laptop", origin), bare(tmp_path / "other.git")
    setting = {"pushurl": ["remote.origin.pushurl", other], "second url": ["remote.origin.url", other]}
    git(laptop.home, "config", "--add", *setting.get(way, [f"url.{other}.pushInsteadOf", origin]))
    for number in range(2):
        laptop.save("p", current_focus=str(number))
        laptop.sync()
    reached = {str(path) for path in (origin, other) if git(path, "for-each-ref")}
    assert reached == set(git(laptop.home, "remote", "get-url", "--push", "--all", "origin").splitlines())
    assert commit_count(other) == 2 and not laptop.status().unpushed


def test_a_second_address_with_commits_of_its_own_is_not_overwritten(pair, tmp_path):
    laptop, desktop = pair
    desktop.save("only there")
    git(desktop.home, "push", "-q", other := bare(tmp_path / "other.git"), "main")
    git(laptop.home, "config", "--add", "remote.origin.url", other)
    laptop.save("p", current_focus="mine")
    with pytest.raises(SyncFailure):
        laptop.sync()
    assert git(other, "rev-parse", "main") == git(desktop.home, "rev-parse", "HEAD")


def test_a_short_name_from_the_users_config(machine, origin, home, tmp_path):
    git(home, "config", "--global", f"url.{tmp_path}/.insteadOf", "mine/")
    laptop = machine("laptop", "mine/origin")
    laptop.save("p")
    assert laptop.sync().saves_sent == 1 and git(laptop.home, "ls-remote") and commit_count(origin) == 1


@pytest.mark.parametrize("scheme", ["ssh", "https"])
def test_a_slow_line_is_not_silence(request, machine, origin, opened, scheme):
    server = request.getfixturevalue(scheme)
    port = (
        server.server_port if scheme == "https" else int(re.search(r"Port (\d+)", (server / "config").read_text())[1])
    )
    slow = opened(relay(port, rate=300_000))
    url = f"https://user:{PASSWORD}@{slow.address}/origin.git"
    if scheme == "ssh":
        url = f"ssh://storage:{slow.port}{origin}"
        (server / "known_hosts").write_text((server / "known_hosts").read_text().replace(f"]:{port}", f"]:{slow.port}"))
    laptop, chance = machine("laptop", url), random.Random(1)
    laptop.save("p", technical_decisions=[chance.randbytes(40_000).hex() for _ in range(30)])
    laptop.configure("timeout", "2")
    assert laptop.sync().saves_sent == 1 and commit_count(origin) == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (
            (200, "text/html", "<style>p {}</style><title>Hotel Wi-Fi</title>\n<p>Sign in"),
            r"not git's.*Hotel Wi-Fi Sign in",
        ),
        ((403, "text/plain", "The organization requires SAML single sign-on."), r"403.*requires SAML single sign-on"),
        ((503, "text/plain", "Down for maintenance"), r"503.*Down for maintenance"),
    ],
)
def test_the_cause_is_in_the_hosts_words(machine, https, signed_url, answer, cause):
    laptop = machine("laptop", signed_url)
    https.answer = answer
    with pytest.raises(SyncFailure, match=cause) as failure:
        laptop.sync()
    assert "may write" not in str(failure.value)


@needs_sh
def test_a_long_rejection_is_told_whole(url, origin, machine):
    laptop = machine("laptop", url)
    lines = ["Push cannot contain secrets", "—" * 60, *["Read more about this rule in the manual."] * 15]
    lines += ["path: p/current_state.json:3", *["Ask an owner to allow it."] * 10]
    script(origin / "hooks/pre-receive", "".join(f"echo '{line}'; sleep 0.001\n" for line in lines) + "exit 1")
    laptop.save("p")
    with pytest.raises(SyncFailure, match=r"cannot contain secrets Read.*path: p/current_state\.json:3"):
        laptop.sync()


@needs_sh
@pytest.mark.parametrize("how", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_nothing_is_left_when_a_hung_sync_is_ended(machine, home, how):
    laptop, started = machine("laptop"), home / "started"
    git(laptop.home, "remote", "add", "origin", "storage.invalid:x.git")
    hanging = script(home / "bin/ssh", f'sleep 600 &\ntouch "{started}"\nwait')
    variables = os.environ | {"GITSTATE_HOME": laptop.home, "GIT_SSH": str(hanging)}
    with subprocess.Popen([*GITSTATE, "sync"], env=variables) as process:
        parent = psutil.Process(process.pid)
        eventually(lambda: started.exists() and len(parent.children()) == 2)
        family = parent.children(recursive=True)
        process.send_signal(how)
    assert len(family) >= 3
    eventually(lambda: not any(Path(f"/proc/{each.pid}/cwd").exists() for each in family), 10)


@pytest.mark.parametrize(
    "setting", [("protocol.https.allow", "never"), ("protocol.allow", "never"), ("http.pinnedPubkey", "sha256//AAAA")]
)
def test_what_makes_git_refuse_is_not_ignored(machine, signed_url, setting):
    laptop = machine("laptop", signed_url)
    git(laptop.home, "config", *setting)
    assert subprocess.run(["git", "-C", laptop.home, "ls-remote"], capture_output=True).returncode
    with pytest.raises(SyncFailure, match=r"not allow|pinnedPubkey"):
        laptop.sync()


def test_settings_that_depend_on_the_address_being_set(machine, https, signed_url, home):
    (home / ".gitconfig").rename(home / "work.inc")
    git(home, "config", "--global", "includeIf.hasconfig:remote.*.url:https://**.path", "work.inc")
    assert machine("laptop", signed_url).status().remote


def test_a_redirect_to_another_host_is_named(machine, https, signed_url, opened):
    laptop, elsewhere = machine("laptop", signed_url), opened(relay(https.server_port))
    https.moved_to = f"https://{elsewhere.address}"
    with pytest.raises(SyncFailure, match=f"redirects to {https.moved_to}/origin.git"):
        laptop.sync()
