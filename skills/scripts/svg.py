"""Write SVG."""

from html import escape

from .files import write_text


def tag(name: str, text: str = "", **attributes: object) -> str:
    def value(of: object) -> str:
        return escape(f"{round(of, 1):g}" if isinstance(of, float) else str(of))

    pairs = "".join(f' {key.replace("_", "-")}="{value(of)}"' for key, of in attributes.items())
    return f"<{name}{pairs}>{escape(text)}</{name}>" if text else f"<{name}{pairs}/>"


def save(out: str, width: float, height: float, background: str, shapes: list[str]) -> None:
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    paper = tag("rect", width="100%", height="100%", fill=background)
    write_text(out, ".svg", "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', paper, *shapes, "</svg>\n"]))
