parts-materialize(1)

# NAME

parts-materialize - build the projections that parts lack, or have broken

# SYNOPSIS

*parts materialize* _PATH_... [*--projection* _NAME_]... [*--repair*]
(*--output* _DIR_ | *--in-place*) [_OPTION_]...

# DESCRIPTION

This is *ALTER TABLE ... MATERIALIZE PROJECTION* without a server. It writes each
part again, with the named projections built wherever they are missing, fail
their checksums, or disagree with the part's rows.

The part's own files and its sound projections are verified, then hard-linked,
or copied where a link is impossible. They are never encoded again. A projection
that is broken and was not named, or that the table does not declare, is left
out with a notice.

A part on which patches or mutations are pending is the exception: it is written
anew, with those that *parts-merge*(1) would apply. *parts-install*(7) says how
the parts get into the table, and has the options for that.

# OPTIONS

*--projection* _NAME_
	A projection that the table's definition declares. May be repeated.

*--repair*
	Also build again each broken projection that a part has, and write a part
	whose only fault is an undeclared one. It needs no *--projection*.

*--output* _DIR_
	Write a copy of every part, under its own name.

*--in-place*
	Add only the parts that change to the table's own directory. Each gets a
	higher data version, so that it covers its source: all_1_1_0 becomes
	all_1_1_0_2. The server must be stopped.

*--apply-mutations*
	First do the pending mutations.

*--dry-run*
	Say what would be built, and write nothing.

*--no-fsync*
	Do not wait for the disk.

# JSON

*parts* lists each part's *name*, *path*, *sources*, *rows*, and the projections
*built* and *dropped*. *install*, *dry_run*, *seconds*, *peak_memory_bytes* and
*serial_fraction* are those of *parts-merge*(1).

# SEE ALSO

*parts*(1), *parts-merge*(1), *parts-inspect*(1)
