#pragma once

#include "cli/options/command.h"
#include "lib/table/snapshot.h"

// The options that say where a table is, and what its server is like.

namespace parts::cli {

std::vector<Option> opening_options();
OpenOptions open_options(const Invocation& invocation);
/// Those that were given, as words for a command that is printed. They hold in any working directory.
std::vector<std::string> opening_arguments(const Invocation& invocation);
/// The same, with --setting, --memory-limit and --threads.
std::vector<std::string> options_to_pass_on(const Invocation& invocation);

/// The opened table that an Error is about; empty if that is not clear.
std::string table_of(const Error& error, const Invocation& invocation);

/// For the commands that write no part.
Option partial_option();
/// Says on stderr what could not be seen of the table. A missing definition goes unsaid.
void print_unknowns(const TableSnapshot& table);
/// For a command that reads rows: refuses where what could not be seen may change them, and otherwise prints it.
void report_unknowns(const TableSnapshot& table);

} // namespace parts::cli
