"""`sideman styles`."""

from sideman.models.errors import SidemanError
from sideman.tools.display.console import JsonFlag, print_json
from sideman.trained.catalogue import AUTO_STYLE, all_style_names, find_style


def styles(json: JsonFlag = False) -> None:
    """List the styles that answers can be played in, your own included."""
    names = all_style_names()
    if json:
        print_json([_about(name) for name in names if name != AUTO_STYLE])
        return
    auto = "Whichever of those above is nearest to what you are playing."
    width = max(map(len, names)) + 2
    for name in names:
        print(f"{name:<{width}}{auto if name == AUTO_STYLE else _about(name)['description']}")


def _about(name: str) -> dict[str, object]:
    from sideman.models.files.model_file import read_card

    try:
        card = read_card(find_style(name))
    except SidemanError as error:  # one damaged file must not hide the rest
        return {"name": name, "description": str(error)}
    return {
        "name": name,
        "description": card.description,
        "credits": card.credits,
        "licence": card.licence,
    }
