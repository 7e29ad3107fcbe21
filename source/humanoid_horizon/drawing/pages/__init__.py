"""Templates of the offline HTML pages. All values are escaped, so text from a scene file is never parsed as markup."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader(__name__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render_template(template_name: str, **values: object) -> str:
    """Render the template ``template_name`` of this package with ``values``."""
    return _TEMPLATES.get_template(template_name).render(values)
