# Reshapes a page, which is written to read well on a code host, into the Markdown from which lowdown makes a man page.

# Code blocks stay as they are.
/^```/,/^```/b

# The title and the one-line summary below it become the NAME section.
1 {
    N;N
    s/^# (.*)\n\n(.*)\.$/# NAME\n\n\1 - \2/
}
s/^## (.*)/# \U\1/
s/^### /## /

# A terminal shows no pictures and follows no links.
/^!\[/d
s/\[(parts[a-z-]*)(\([0-9]\))\]\([^)]*\)/**\1**\2/g
s/\[([^]]*)\]\(#[^)]*\)/**\U\1\E**/g
s/\[([^]]*)\]\([^)]*\.md[^)]*\)/\1/g

# A list item of the form "- `term`: text" becomes a term with its text indented below it.
s/^- (((`[^`]*`|\*\*[^*]*\*\*)(, )?)+): /\n\1\n: /

# lowdown would take the underscores inside a name such as approx_top_k for emphasis. after_lowdown.sed puts them back.
s/_/%UNDERSCORE%/g
