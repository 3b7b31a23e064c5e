# Adjusts lowdown's roff for a terminal.

# A hyphenated option or setting cannot be copied or searched for, and long names would stretch justified lines.
/^\.TH /a .nr HY 0\n.nh\n.ds AD l\n.ad l

s/%UNDERSCORE%/_/g

# Everything has a fixed width there, so code stands out only in bold.
s/\\f(C|\[CR\])/\\fB/g

# Code blocks are indented.
/^\.EX$/i .in +4n
/^\.EE$/a .in -4n

# A table's last column takes the width that the others leave.
/^\.TS/,/\.$/ {
    s/ expand//
    s/l\.$/lx./
}
