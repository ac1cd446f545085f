"""Isolation, expiry and capacity of the session store."""

import pytest
from web.helpers import create_client, serve_app, upload_file, wait_until

from ganeum.runtime.errors import UserError
from ganeum.web import app as app_module
from ganeum.web.app import create_app
from ganeum.web.session_store import (
    EXPIRY_HOURS,
    MAX_ENTRIES_PER_TYPE,
    MAX_SESSION_BYTES,
    MAX_TOTAL_BYTES,
    EntryNotFoundError,
    Session,
    SessionStore,
)


@pytest.fixture
def session():
    return Session(SessionStore(), "first")


@pytest.fixture
def other_session(session):
    return Session(session.store, "second")


def test_key_is_invalid_in_another_session_or_for_another_type(session, other_session):
    key = session.put("secret", 1)
    for access in (
        lambda: other_session.get(key, str),
        lambda: other_session.remove(key),
        lambda: session.get(key, int),
    ):
        with pytest.raises(EntryNotFoundError):
            access()
    assert (other_session.get_all(str), session.get(key, str)) == ({}, "secret")


def test_removing_an_entry_removes_derived_entries(session):
    table_key, unrelated_key = session.put("table", 1), session.put("unrelated", 1)
    session.put("report", 1, parent_key=table_key)
    session.remove(table_key)
    assert list(session.get_all(str)) == [unrelated_key]


def test_only_unused_entries_expire(session):
    used_key, idle_key = session.put("used", 1), session.put("idle", 1)
    session.put("report", 1, parent_key=idle_key)
    for key in (used_key, idle_key):
        session.store.entries[key].access_time -= 3600 * EXPIRY_HOURS + 1
    session.get(used_key, str)
    session.store.remove_expired()
    assert list(session.store.entries) == [used_key]


def test_least_recently_used_entry_is_evicted(session):
    keys = [session.put(number, 1) for number in range(MAX_ENTRIES_PER_TYPE)]
    session.store.entries[keys[1]].access_time -= 1
    session.put(-1, 1)
    assert set(keys) - session.get_all(int).keys() == {keys[1]}


def test_full_store_rejects_a_value_and_evicts_nothing(session, other_session):
    key = session.put("large", MAX_SESSION_BYTES)
    with pytest.raises(UserError, match="memory limit"):
        session.put("small", 1)
    session.put("replacement", MAX_SESSION_BYTES, key=key)
    other_session.put("large", MAX_TOTAL_BYTES - MAX_SESSION_BYTES)
    with pytest.raises(UserError, match="memory limit"):
        Session(session.store, "third").put("small", 1)
    assert len(session.store.entries) == 2


def test_uploads_leave_no_file_and_are_removed_on_expiry_and_shutdown(monkeypatch, tmp_path):
    monkeypatch.setattr(app_module, "EXPIRY_INTERVAL_SECONDS", 0.01)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    app = create_app()
    store = app.state.session_store
    with serve_app(app) as base_url, create_client(base_url) as client:
        old_key = upload_file(client, "a,b\n1,2\n3,4\n")
        new_key = upload_file(client, "a,b\n5,6\n7,8\n")
        assert client.get("/table", params={"data": old_key}).status_code == 200
        assert not list(tmp_path.iterdir())
        store.entries[old_key].access_time -= 3600 * EXPIRY_HOURS
        wait_until(lambda: list(store.entries) == [new_key])
        assert client.get("/table", params={"data": old_key}).status_code == 404
    assert not store.entries
