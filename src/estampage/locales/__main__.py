"""`python -m estampage.locales`: gather the templates, update `chinese.po` and compile it."""

import sys

from estampage.messages import speaking

if __name__ == "__main__":
    with speaking("en"):  # Some help is translated as its command is imported.
        from estampage.locales.compiling import SOURCE, chinese_of, compile_source, update_source
        from estampage.locales.extracting import extract

        source = update_source(extract())
    compile_source(source)
    if missing := [ascii(message.id) for message in source if message.id and not chinese_of(message)]:
        sys.exit("\n".join([f"Fill in the empty msgstr of these in {SOURCE}, and run this again:", *missing]))
