"""S3 settings that are refused before any request is made."""

import pytest

from helpers import run

SETTINGS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
}


@pytest.mark.parametrize(
    ("store", "settings", "message"),
    [
        ("s3://key:hidden@tables/a", {}, "Keys go in the AWS_* variables"),
        ("s3://key:hid/den@tables/a", {}, "Keys go in the AWS_* variables"),
        ("s3://tables/a?secret=hidden", {}, "Keys go in the AWS_* variables"),
        ("s3://two words/a", {}, "s3://BUCKET/PATH"),
        ("s3://", {}, "s3://BUCKET/PATH"),
        ("s3://tables/a", {"AWS_ACCESS_KEY_ID": "hidden\r"}, "AWS_ACCESS_KEY_ID must be one line"),
        ("s3://tables/a", {"AWS_SESSION_TOKEN": "hidden\nhidden"}, "AWS_SESSION_TOKEN must be one line"),
        ("s3://tables/a", {"AWS_REGION": "us east"}, "AWS_REGION must be a name"),
        ("s3://tables/a", {"AWS_ENDPOINT_URL": "127.0.0.1:1"}, "AWS_ENDPOINT_URL must be a URL"),
        (
            "s3://tables/a",
            {"AWS_ENDPOINT_URL": "http://me:hidden@127.0.0.1:1"},
            "AWS_ENDPOINT_URL must be a URL",
        ),
    ],
)
def test_a_malformed_setting_is_named_and_not_quoted(monkeypatch, store, settings, message):
    for name, value in (SETTINGS | settings).items():
        monkeypatch.setenv(name, value)
    error = run("status", "--store", store).error
    assert message in error and "hid" not in error
