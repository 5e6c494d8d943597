"""`sideman styles`."""

from sideman.tools.display.console import JsonFlag, print_json
from sideman.trained.catalogue import AUTO_STYLE, find_style, style_names


def styles(json: JsonFlag = False) -> None:
    """List the styles that answers can be played in."""
    from sideman.models.files.model_file import read_card

    cards = [read_card(find_style(name)) for name in style_names()]
    if json:
        fields = ("name", "description", "credits", "licence")
        print_json([{field: getattr(card, field) for field in fields} for card in cards])
        return
    for card in cards:
        print(f"{card.name:<10}{card.description}")
    print(f"{AUTO_STYLE:<10}Whichever of these is nearest to what you are playing.")
