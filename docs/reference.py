"""Writes reference.md from the docstrings of the public classes, and the comments on their fields."""

import ast
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

PAGE = Path(__file__).with_suffix(".md")
INTRODUCTION = """# Reference

Units are metres, seconds and radians. On a robot, x is forward and y is to the left. Angles and turn rates are
counter-clockwise, seen from above. Positions are in the map frame unless it says otherwise. A `Point` is a
tuple of x and y, and `Floats` is a numpy array. `python docs/reference.py` makes this page from the source.
"""
# Each line has a module, and then names in it. A class is shown whole, unless it is followed by some of its members.
SECTIONS = {
    "Strategies": """
        strategies.strategy Strategy Briefing View Intent StateMachine Tour Spin
    """,
    "Stages": """
        runtime.stage Stage:game,robot,now,rng,setup,patience,start,close,stamp,send
        runtime.stage_files stock
        world.game Game:arena,robots,rules,team Robot:name,role,start,speed,base,camera,ground,grid
        hardware Base:radius,wheel_speed,turn_rate,lidar,camera,achievable
        estimation.pose_buffer PoseBuffer:add,follow,at,points
        vision.frames pixels
    """,
    "Geometry and maps": """
        geometry Place wrap clamp
        world.arena Arena:boundary,territory,floor,walls Region:shape,contains,depth
        world.walls Walls:between,cast,sample
        world.grid Grid:points,gaps,spacing,nearest,gap,holds,sees,straight_run,waypoints,costs,plan Plan
    """,
    "Messages": """
        messages Message:stamp Stamp Tick Image Odometry Imu Scan Boxes
        boxes Box:label,confidence,x1,y1,x2,y2,iou
        messages Sightings Sighting Pose Sweep Clutter Tracks Track Fence Cue Teammate Goal Disc Route Command
        messages Carrot:round,point,eaten,scores Truth TrueBody
    """,
}


def page() -> str:
    parts = [INTRODUCTION]
    for title, lines in SECTIONS.items():
        parts.append(f"## {title}\n")
        for module, *entries in map(str.split, lines.strip().splitlines()):
            source = inspect.getsource(resolve_name(f"wolfrabbit.{module}"))
            parts += [_entry(f"wolfrabbit.{module}", source, *entry.split(":")) for entry in entries]
    return "\n".join(parts)


def _entry(module: str, source: str, name: str, chosen: str = "") -> str:
    """Raises LookupError if anything that it would show is not described."""
    node = next(each for each in ast.parse(source).body if getattr(each, "name", "") == name)
    assert isinstance(node, ast.ClassDef | ast.FunctionDef)
    members = {"": (name, "", ast.get_docstring(node) or "")}
    if isinstance(node, ast.ClassDef):
        found = dict(_members(node, source.splitlines()))
        members |= {key: found[key] for key in chosen.split(",")} if chosen else found
    if undescribed := [key for key, (_, _, words) in members.items() if not words]:
        raise LookupError(f"{module}.{name} needs a docstring or a comment for {undescribed}")
    used = f", as `{_signature(node)} -> {_type(node.returns)}`" if isinstance(node, ast.FunctionDef) else ""
    text = f"### {name}\n\nFrom `{module}`{used}. {members.pop('')[2]}\n"
    rows = [
        (f"`{shown}`", f"`{kind}`" * bool(kind), " ".join(words.split()))
        for shown, kind, words in members.values()
    ]
    table = "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n" for row in rows)
    return text + f"\n| Member | Type | Means |\n|---|---|---|\n{table}" * bool(rows)


def _members(node: ast.ClassDef, lines: list[str]) -> Iterator[tuple[str, tuple[str, str, str]]]:
    """Each public field and method by name: how it is written, its type, and what it means."""
    for each in node.body:
        if isinstance(each, ast.AnnAssign) and not (name := ast.unparse(each.target)).startswith("_"):
            value = ast.unparse(each.value) if each.value else ""
            default = f" = {value}" if value and not value.startswith("Field(") else ""
            yield name, (name + default, _type(each.annotation), _comment(each, lines))
        elif isinstance(each, ast.FunctionDef) and not each.name.startswith("_") and each.name != "is_valid":
            is_property = any(ast.unparse(wrapper).endswith("property") for wrapper in each.decorator_list)
            shown = each.name if is_property else _signature(each)
            yield each.name, (shown, _type(each.returns), ast.get_docstring(each) or "")


def _signature(node: ast.FunctionDef) -> str:
    arguments = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(node.args))
    return f"{node.name}({arguments})"


def _type(annotation: ast.expr | None) -> str:
    text = ast.unparse(annotation).strip("'") if annotation else ""
    return "" if text == "None" else "float" if text.startswith("Annotated[Number") else text


def _comment(field: ast.AnnAssign, lines: list[str]) -> str:
    """The comment after a field, or on the line above it, as a sentence."""
    above = lines[field.lineno - 2].strip()
    after = re.sub(r" *# noqa: \w+", "", lines[(field.end_lineno or 1) - 1]).partition("  # ")[2]
    words = after or (above[2:] if above.startswith("# ") else "")
    is_symbol = re.match(r"(m/s|rad/s|[xy]\b)", words)
    return words and f"{words[0] if is_symbol else words[0].upper()}{words[1:].removesuffix('.')}."


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
