#include "cli/opening.h"

#include "cli/terminal.h"

namespace parts::cli {

std::vector<Option> opening_options() {
    return {{"--schema", "FILE", "The table's CREATE statement, where the path is not in a data root or a backup"},
            {"--timezone", "ZONE", "The server's time zone (default: this machine's)"}};
}

OpenOptions open_options(const Invocation& invocation) {
    return {.schema_file = invocation.value("--schema"), .bind = invocation.bind_options()};
}

void report_unknowns(const TableSnapshot& table) {
    for (const Unknown& unknown : table.unknowns)
        if (unknown.fact != Fact::definition)
            print_notice(printable(unknown.why.message()));
}

} // namespace parts::cli
