import os

import pytest

from tests.support.box import fogwatch, write_site
from tests.support.broker import wait_until
from tests.support.companion import companion, peak_memory_mb
from tests.support.rig import Rig
from tests.support.simulators.services import MailServer, Webhook

PAGER = '[[notify]]\nurl_file = "pager.url"\nalerts = ["fog"]\nsilent_after_min = 0.02\n'


@pytest.fixture
def hook(tmp_path):
    with Webhook() as hook:
        (tmp_path / "pager.url").write_text(f"# the duty phone\r\njson://user:s3cret@{hook.host}/t0ken\r\n")
        yield hook


@pytest.mark.slow
def test_a_test_message_by_webhook_and_mail_and_a_failure_without_secrets(tmp_path, hook):
    with MailServer() as mail:
        (tmp_path / "mail.url").write_text(f"mailto://{mail.host}?from=box@example.org&to=duty@example.org")
        config_path = write_site(tmp_path, more=PAGER + '[[notify]]\nurl_file = "mail.url"')
        assert fogwatch("notify", "--test", "--config", config_path).returncode == 0
        assert hook.titles == [mail.messages[0]["Subject"]] == ["test: test message"]
        hook.failure = 500, b"no"
        result = fogwatch("notify", "--test", "--config", config_path)
    assert result.returncode == 1 and "500" in result.stdout and "mail.url: sent" in result.stdout
    assert "s3cret" not in result.stdout + result.stderr and "t0ken" not in result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "cannot read"), ("", "one Apprise URL"), ("nonesuch://s3cret@x", "usable"), ("s3cret", "usable")],
)
def test_an_unusable_url_file_ends_in_one_line(tmp_path, content, words):
    if content is not None:
        (tmp_path / "pager.url").write_text(content)
    result = fogwatch("notify", "--test", "--config", write_site(tmp_path, more=PAGER))
    assert result.returncode == 1 and words in result.stderr
    assert "s3cret" not in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.slow
def test_a_real_box_through_a_dead_gateway_a_restart_and_its_own_death(tmp_path, hook):
    credentials = tmp_path / "credentials"
    credentials.mkdir()
    (tmp_path / "pager.url").rename(credentials / "notify_pager.url")
    environment = os.environ | {"CREDENTIALS_DIRECTORY": str(credentials)}
    hook.failure = 503, b""
    with Rig(tmp_path) as rig:
        box = rig.start(PAGER, speed=None)
        with companion("notify", box.config_path, env=environment) as notifier:
            wait_until(lambda: len(hook.requests) >= 2, "a second attempt")
            assert peak_memory_mb(notifier) < 60
        hook.failure = None
        with companion("notify", box.config_path, env=environment) as notifier:
            wait_until(lambda: "test: fog ACTIVE" in hook.titles)
            box.process.kill()
            wait_until(lambda: "test: the box has gone silent" in hook.titles)
    assert hook.titles.count("test: fog ACTIVE") == 1 and "s3cret" not in notifier.log()
