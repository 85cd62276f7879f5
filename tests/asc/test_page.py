from tests import generated_rules
from tests.asc.support_table import PAGE, page


def test_the_support_table_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == page(), "run `python -m tests.asc.support_table`"


def test_the_table_of_rules_is_up_to_date():
    assert generated_rules.PAGE.read_text(encoding="utf-8") == generated_rules.page(), (
        "run `python -m tests.generated_rules`"
    )
