"""Translation, and the formatting of numbers and user-supplied text."""

from ganeum.i18n.translation import LANGUAGES, LazyText, _, get_language, ngettext, use_language

__all__ = ["LANGUAGES", "LazyText", "_", "get_language", "ngettext", "use_language"]
