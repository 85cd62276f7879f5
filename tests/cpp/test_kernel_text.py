"""Finding the kernels of a source."""

from simulator.frontends.ascendc.cpp.kernel_text import kernels_in


def test_a_quotation_mark_in_a_character_does_not_hide_a_comment(tmp_path):
    (source := tmp_path / "a.asc").write_text(
        """char quote = '"'; int big = 1'000; /* "\n"""
        "__global__ __aicore__ void old(GM_ADDR x) {} */\n"
        "__global__ __aicore__ void new_one(GM_ADDR x) {}\n"
    )
    assert [(each.name, each.line.number) for each in kernels_in(source)] == [("new_one", 3)]
