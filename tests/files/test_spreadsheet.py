from hypothesis import given
from hypothesis import strategies as st

from prognosig_contracts.spreadsheet import to_delimited


@given(st.text("a1;=+-@ ", min_size=1))
def test_no_cell_starts_a_formula_whether_commas_or_semicolons_part_them(text):
    line = to_delimited(["id"], [[text]]).splitlines()[1]
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in line.split(";"))
    assert line.replace("'", "") == text
