import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_codex.core.api import ParseError
from claude_codex.plugins.model_profiles.env_file import parse_env_file

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("A=b#c # note", "b#c"),
        ("  export\tA = b c ", "b c"),
        ("A= # note", ""),
        ("A=#b", "#b"),
        ("A='b # \"c' # note", 'b # "c'),
        (r'A="b \"c\" \n"', r'b "c" \n'),
        ("A=b\u2028B=c", "b\u2028B=c"),
    ],
)
def test_parses_quotes_comments_and_whitespace(line, value):
    assert [tuple(assignment[:2]) for assignment in parse_env_file(f"# top\n\n{line}\n")] == [
        ("A", value)
    ]


@pytest.mark.parametrize("line", ["hunter2", "1A=hunter2", 'A="hunter2', "A='a'hunter2", "A=\0"])
def test_error_has_line_number_but_no_content(line):
    with pytest.raises(ParseError) as exc_info:
        parse_env_file(f"OK=1\n{line}")

    assert (exc_info.value.line, "hunter2" in str(exc_info.value)) == (2, False)


@seeded
@given(st.text(st.characters(exclude_characters="\n\0")))
def test_any_value_round_trips_through_double_quotes(value):
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')

    assert parse_env_file(f'A="{escaped}" # note')[0].value == value


@seeded
@given(st.lists(st.sampled_from([*"A=\"'\\# \t\r\n\0$", "export ", "A="])).map("".join))
def test_any_text_yields_valid_assignments_or_valid_error_line(text):
    try:
        is_valid = all(a.name.isidentifier() and "\0" not in a.value for a in parse_env_file(text))
    except ParseError as error:
        is_valid = 1 <= error.line <= text.count("\n") + 1
    assert is_valid
