"""`-D` changes a constant's value, and nothing else."""

import pytest

from grader.tuning.constants import in_cpp, in_python


def test_python_constants_keep_their_lines_and_feed_later_ones():
    text = (
        '名, A, B = "名", 1, 2  # A = 0\nC: int = (3 +\n  4)\nMODE = "slow"\nD = A * B\ndef f():\n    A = 9\n'
    )
    changed, found = in_python(text, {"A": "10", "B": "20", "C": "5", "MODE": "fast", "E": "1"})
    exec(changed, names := {})
    assert [names[name] for name in ("名", "C", "MODE", "D")] == ["名", 5, "fast", 200]
    assert found == {"A", "B", "C", "MODE"}
    assert changed.splitlines()[3:] == ["MODE = 'fast'", *text.splitlines()[4:]]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("constexpr uint32_t N = 4;  // const int N = 3;", "constexpr uint32_t N = 8;  // const int N = 3;"),
        ("constexpr int M = 2, N = f(1, 2) * 2, K = N;", "constexpr int M = 2, N = 8, K = N;"),
        ("static const int N =\n 1 +\n 2;", "static const int N =\n 8\n;"),
        ("#define N 4 // four\r\n#define NN 5\r\n", "#define N 8 // four\r\n#define NN 5\r\n"),
        ('const char* N = "a; b";', "const char* N = 8;"),
        ('#define N "a // b"\n', "#define N 8\n"),
        ("char a = '\"'; const int N = 1; char b = '\"';", "char a = '\"'; const int N = 8; char b = '\"';"),
        ("const bool same = N == 4; int N = 2;", None),
        ("template <const int N = 2> struct A; void f(const int N = 3);", None),
        ("#if A\nconst int N = 1;\n#else\nconst int N = 2;\n#endif", None),
    ],
)
def test_a_cpp_constant_changes_only_where_it_is_defined_once(before, after):
    changed, constants, macros = in_cpp(before, {"N": "8"})
    assert (changed, constants | macros) == (after or before, {"N"} if after else set())
