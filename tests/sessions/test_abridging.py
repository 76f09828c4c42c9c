from dream_tui.sessions import abridging


def test_an_error_is_shown_by_the_lines_that_name_its_cause():
    noise = "".join(f"compiling part {number}\n" for number in range(60))
    output = f"Exit code 1\n{noise}Error: Missing WAREHOUSE_URL\n    at load (/srv/app/env.js:3:9)\n{noise}"
    assert abridging.error(output) == "Error: Missing WAREHOUSE_URL"
    assert not abridging.is_routine(output)
    assert abridging.is_routine("src/cart.ts(4,2): error TS2322: Type 'string' is not assignable")


def test_an_unmarked_stack_trace_shrinks_and_the_words_around_it_stay():
    trace = "".join(f"    at render{number} (bundle.js:{number}:7)\n" for number in range(20))
    shown = abridging.without_dumps(f"The page is blank now.\n{trace}Open it in a browser before you say done.")
    assert shown.startswith("The page is blank now.") and shown.endswith("before you say done.")
    assert len(shown) < 330


def test_a_long_reply_keeps_its_closing_question():
    table = "| file | lines |\n" * 50
    assert abridging.reply(f"Done.\n{table}Shall I always squash?", 200) == "Done.\nShall I always squash?"
