#pragma once

#include "cli/options/command.h"
#include "cli/views/json_writer.h"
#include "lib/build/install/install_script.h"

namespace parts::cli {

/// --install-script, --install-as and --cluster.
std::vector<Option> install_options();

/// How the parts that a command wrote get into their tables.
class Installation {
public:
    /// Made before the work, so that wrong options stop it.
    explicit Installation(const Invocation& invocation);

    /// `parts` go into the table that `table` defines. `found` is where their sources lie.
    /// `afterwards` are ALTER commands for what the parts lack.
    void add(const TableSnapshot& found, const TableDefinition& table, std::span<const NewPart> parts,
             const std::vector<std::string>& afterwards = {});

    /// Writes the file that --install-script names, if any.
    void save() const;
    /// The field `install`.
    void add_to(JsonWriter& json) const;
    /// The steps, for the end of the text output.
    void print() const;

private:
    struct OfTable {
        InstallScript script;
        std::vector<std::string> shell; ///< The commands that bring the parts into detached/.
        bool knows_directory = false;
    };

    InstallOptions options_;
    std::string file_;
    bool in_place_;
    bool dry_run_;
    bool can_replace_; ///< The command takes --install-as.
    bool has_parts_ = false;
    std::vector<OfTable> tables_;
};

} // namespace parts::cli
