"""The command `serve`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ganeum.cli.builder import build_command
from ganeum.cli.lessons import load_validated_library
from ganeum.cli.output import print_notice
from ganeum.i18n import _
from ganeum.options.commands import ServeOptions

if TYPE_CHECKING:
    from ganeum.classroom.store import AnswerStore


def build_serve_command() -> click.Command:
    return build_command("serve", _("Open the app in the browser."), run_serve, ServeOptions)


def run_serve(options: ServeOptions) -> None:
    from ganeum.classroom.credentials import generate_teacher_key
    from ganeum.classroom.library import load_library
    from ganeum.classroom.network import ALL_INTERFACES, list_local_addresses
    from ganeum.classroom.pyodide import find_pyodide_files
    from ganeum.classroom.store import AnswerStore
    from ganeum.web.server import LOOPBACK_HOST, AppServer, open_browser, open_listener

    pyodide_directory, lessons_path = options.pyodide_directory, options.lessons_path
    pyodide_files = {} if pyodide_directory is None else find_pyodide_files(pyodide_directory)
    library = load_library() if lessons_path is None else load_validated_library(lessons_path)
    answers_path = options.answers_path or Path(click.get_app_dir("ganeum"), "answers.sqlite")
    host = ALL_INTERFACES if options.is_classroom else LOOPBACK_HOST
    with AnswerStore(answers_path) as store, open_listener(options.port, host) as listener:
        if options.answers_path is not None:
            store.list_classes()  # Reject an unusable database now, not at the first answer.
        port = listener.getsockname()[1]
        base_url = start_url = f"http://{LOOPBACK_HOST}:{port}/"
        notices = [
            _("ganeum is running at {address} (press Ctrl-C to stop).").format(address=base_url)
        ]
        teacher_key, server_urls = None, []
        if options.is_classroom:
            teacher_key = generate_teacher_key()
            server_urls = [f"http://{address}:{port}" for address in list_local_addresses()]
            start_url = f"{base_url}teacher?key={teacher_key}"
            notices += _prepare_invitation(store, server_urls, start_url)
        for notice in notices:
            print_notice(notice)
        if options.opens_browser:
            open_browser(start_url)
        # These imports take a second. Meanwhile the browser starts, and its request is queued.
        from ganeum.web.app import create_app
        from ganeum.web.classroom import ClassroomState, mount_classroom

        app = create_app(options.language, options.job_count)
        state = ClassroomState(library, store, pyodide_files, teacher_key, server_urls)
        mount_classroom(app, state)
        AppServer(app).run([listener])


def _prepare_invitation(
    store: AnswerStore, server_urls: Sequence[str], teacher_url: str
) -> list[str]:
    """Return the instructions for joining the newest class. Create a class if there is none."""
    newest_class = next(iter(store.list_classes()), None) or store.add_class(_("My class"))
    url_lines = [_("Students open: {address}").format(address=url) for url in server_urls]
    return [
        *(url_lines or [_("This machine is on no network.")]),
        _('The code of "{name}": {code}').format(name=newest_class.name, code=newest_class.code),
        _("Teacher's page (keep it to yourself): {address}").format(address=teacher_url),
        _('Answers are kept in "{path}".').format(path=store.path),
    ]
