"""Host and origin checks, body limits, error responses and language selection."""

import pytest
from web.helpers import run_job

from ganeum.web import middleware


@pytest.mark.parametrize("host", ["example.org", "localhost.example.org", "192.0.2.1:8765", ""])
@pytest.mark.parametrize("path", ["/", "/static/app.css", "/dashboard"])
def test_foreign_host_header_is_rejected(client, host, path):
    assert client.get(path, headers={"host": host}).status_code == 400


@pytest.mark.parametrize("host", ["localhost:8765", "127.0.0.1", "LOCALHOST", "[::1]:8765"])
def test_local_host_header_is_accepted(client, host):
    assert client.get("/", headers={"host": host}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://example.org"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_cross_site_post_is_rejected(app, client, headers):
    entry_count = len(app.state.session_store.entries)
    assert client.post("/uploads", content=b"a,b\n1,2", headers=headers).status_code == 403
    assert client.post("/dashboard", json={}, headers=headers).status_code == 403
    assert len(app.state.session_store.entries) == entry_count


def test_same_origin_post_is_accepted(client, base_url):
    headers = {"origin": base_url, "sec-fetch-site": "same-origin"}
    assert client.post("/uploads", content=b"a,b\n1,2", headers=headers).status_code == 200


def test_responses_have_a_content_security_policy_and_an_http_only_cookie(client):
    response = client.get("/")
    assert "default-src 'self'" in response.headers["content-security-policy"]
    assert "HttpOnly" in response.headers["set-cookie"]


@pytest.mark.parametrize("has_content_length", [True, False])
@pytest.mark.parametrize(("language", "expected"), [("en", "limit of 2 MB"), ("ko", "한도인 2 MB")])
def test_oversized_upload_is_rejected_and_not_stored(
    app, client, monkeypatch, has_content_length, language, expected
):
    monkeypatch.setattr(middleware, "MAX_UPLOAD_BYTES", 2_000_000)
    entry_count, body = len(app.state.session_store.entries), b"1,2\n" * 500_001
    content = body if has_content_length else iter([body])
    response = client.post("/uploads", params={"lang": language}, content=content)
    assert (response.status_code, len(app.state.session_store.entries)) == (413, entry_count)
    assert expected in response.json()["error"]


def test_only_uploads_may_exceed_one_megabyte(client):
    response = client.post("/dashboard", json={"seed": "1" * 1_000_001})
    assert (response.status_code, "limit of 1 MB" in response.json()["error"]) == (413, True)
    assert client.post("/uploads", content=b"1" * 1_000_001).status_code == 200


@pytest.mark.parametrize("body", [b"[1]", b"{", b'{"seed": null}', b'{"seed": "\\ud800"}'])
def test_malformed_body_gets_an_error_message(client, body):
    response = client.post("/dashboard", content=body, headers={"content-type": "application/json"})
    assert response.status_code == 400
    assert "not in the expected format" in response.json()["error"]


@pytest.mark.parametrize("path", ["/nowhere", "/static/..%2Fapp.py", "/static/nothing.js"])
def test_unknown_path_gets_an_error_page(client, path):
    response = client.get(path, headers={"accept": "text/html"})
    assert response.status_code == 404
    assert "There is no page at this address." in response.text


def test_browser_language_applies_until_the_user_chooses_one(open_client):
    korean, english = open_client(headers={"accept-language": "ko-KR,en;q=0.5"}), open_client()
    assert "은닉 노드" in korean.get("/dashboard").text
    assert "은닉 노드" in run_job(korean, "/dashboard", hidden=0)["error"]
    assert "Hidden units" in run_job(english, "/dashboard", hidden=0)["error"]
    korean.get("/?lang=en")
    assert "Hidden units" in korean.get("/dashboard").text
