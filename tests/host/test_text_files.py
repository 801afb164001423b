import pytest

from cronwise.core.errors import BadInput
from cronwise.host.text_files import decode_text
from cronwise.host.toml_files import parse_toml

WITH_A_MARK = ["utf-8-sig", "utf-16", "utf-32"]
WITHOUT_A_MARK = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("encoding", WITH_A_MARK + WITHOUT_A_MARK)
@pytest.mark.parametrize("text", ["", "#", "\n", "a\n", "# é\n@daily echo 😀\n"])
def test_text_of_any_length_is_read_in_every_unicode_encoding(text, encoding):
    assert decode_text(text.replace("\n", "\r\n").encode(encoding), "file") == text


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_invalid_bytes_and_a_cr_within_a_line_are_kept(mark):
    assert decode_text(mark + b"caf\xe9 a\rb\r\n", "file") == "caf\udce9 a\rb\n"


def test_a_truncated_utf16_file_is_refused():
    with pytest.raises(BadInput, match="file is not valid utf-16"):
        decode_text("abc".encode("utf-16")[:-1], "file")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a\xa0= 1", 1),
        ('# a\xa0b\na = "b\xa0c"\n\xa0\xa0b = 1\nc\xa0= 2\n', 3),
        ('a = """\n\xa0\n"""\nb = 1\xa0\nbroken', 4),
    ],
)
def test_a_no_break_space_that_breaks_toml_is_named_with_its_line(text, line, encoding):
    with pytest.raises(BadInput, match=f"line {line} has a no-break space"):
        parse_toml(text.encode(encoding), "file")


def test_a_valid_no_break_space_is_kept_and_not_blamed():
    assert parse_toml('a = "b\xa0c" # d\xa0e'.encode(), "file") == {"a": "b\xa0c"}
    with pytest.raises(BadInput) as refusal:
        parse_toml('a = "b\xa0c" oops\nb\xa0= 1'.encode(), "file")
    assert "line 1" in refusal.value.message and "no-break" not in refusal.value.message


@pytest.mark.parametrize(
    "line",
    [
        "a." * 30_000 + "a = 1",
        "[" + "'a' . " * 30_000 + "a]",
        "x = {" + '"a".' * 16 + "a = 1}",
        "a\xa0." * 30_000 + "a = 1",
        "a = " + "[" * 30_000,
        "a = " + "{a = " * 17 + "1" + "}" * 17,
        "a = [" + '"]", [' * 30_000,
    ],
    ids=lambda line: repr(line[:12]),
)
def test_long_keys_and_deep_nesting_are_refused_with_their_line_and_the_limit(line):
    with pytest.raises(BadInput, match=r"line 4 .* the limit of 16"):
        parse_toml(f'z = """\n\\""""\n# "\n{line}\n'.encode(), "file")


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_dots_and_brackets_in_strings_comments_and_numbers_are_not_nesting(quote):
    noise = "a.[{" * 100 + "a." * 100
    text = f"a = {quote}{noise}{quote} # {noise}\nb = [{'[1.5], 2.5, ' * 100}]\n{'c.' * 15}c = 1.5"
    assert parse_toml(text.encode(), "file")["a"] == noise


@pytest.mark.parametrize("opening", ['"', '"""'])
def test_an_unclosed_string_full_of_quotes_is_just_invalid(opening):
    with pytest.raises(BadInput, match="not valid TOML"):
        parse_toml(("a = " + opening + '\\"""' * 50_000).encode(), "file")
