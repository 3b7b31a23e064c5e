#pragma once

#include "lib/inspect/overview.h"
#include "lib/table/table_name.h"

namespace parts {

/// The words of a shell command, each quoted where it has to be.
using ShellWords = std::vector<std::string>;

/// Two ways to the same end. Either may be empty.
struct Remedy {
    std::vector<ShellWords> commands;    ///< Only those that can run as things are: most need a stopped server.
    std::vector<std::string> statements; ///< For a running server.
};

/// What the user's command line said of the table, which a command about that table has to say again.
struct RepeatedOptions {
    ShellWords opening; ///< --schema, --disk and the like.
    std::optional<int64_t> now;
};

/// A path for a shell: relative where it lies below the working directory.
std::string path_word(const std::string& path);

/// Words the remedies for one table.
class TableRemedies {
public:
    /// Both outlive this object.
    TableRemedies(const TableOverview& overview, const RepeatedOptions& options);

    /// `parts VERB TABLE ARGUMENT...`
    [[nodiscard]] ShellWords command(const std::string& verb, const ShellWords& arguments = {}) const;
    /// `VERB TABLE name CLAUSE`. None if no server has the table under a known name.
    [[nodiscard]] std::vector<std::string> statement(const std::string& verb, const std::string& clause = {}) const;

    [[nodiscard]] Remedy merge(const std::set<std::string>& partitions) const;
    [[nodiscard]] Remedy remove_deleted_rows() const;
    [[nodiscard]] Remedy remove_expired_rows() const;
    [[nodiscard]] Remedy finish_mutations() const;
    [[nodiscard]] Remedy materialize_projection(const std::string& name) const;

private:
    [[nodiscard]] std::vector<ShellWords> merge_in_place(const std::set<std::string>& partitions,
                                                         ShellWords arguments = {}) const;
    [[nodiscard]] std::set<std::string> partitions_with(uint64_t ListedPart::* rows) const;

    const TableOverview& overview_;
    const RepeatedOptions& options_;
    TableName name_;
    std::string path_;
    bool can_work_in_place_ = false;
    std::set<std::string> partitions_;
    std::vector<std::string> lacking_projections_;
};

} // namespace parts
