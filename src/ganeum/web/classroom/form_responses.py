"""The response to a form that static/classroom/forms.js submits."""

from starlette.responses import JSONResponse


def build_form_response(redirect_url: str | None = None) -> JSONResponse:
    """The page navigates to `redirect_url`, or stays where it is if that is None."""
    return JSONResponse({"redirect_url": redirect_url})
