#pragma once

#include "lib/sql/parser.h"
#include "lib/sql/query_text.h"

namespace parts {

/// One of the queries that stand for a shape of a log.
struct SampledQuery {
    std::string text;
    std::string event_time; ///< Empty if the log has none, or the query does not read the clock.
    double share = 1;       ///< Of the shape's queries.
};

/// One statement of a workload, or one shape of a log.
struct WorkloadQuery {
    std::string file; ///< Empty if it was given on the command line.
    std::string text;
    size_t line = 1, column = 1;
    uint64_t count = 1;
    std::string database; ///< Empty for the default one.
    std::vector<Setting> session;
    QueryParameters parameters;
    std::optional<std::string> expected; ///< A projection's name, or "none".
    std::vector<SampledQuery> sample;    ///< Empty unless it is a shape.

    /// "queries/users.sql, line 3"
    [[nodiscard]] std::string place() const;
};

struct SkippedStatement {
    std::string file;
    size_t line = 1;
    uint64_t count = 1;
    std::string reason;
};

struct Workload {
    std::vector<WorkloadQuery> queries;
    std::vector<SkippedStatement> skipped;
    /// Whether a query that cannot be planned, or that reads only other tables, is skipped too.
    bool is_lenient = false;
    bool is_log = false;

    /// Adds a statement that is a query to `queries`, and any other to `skipped`.
    void add(WorkloadQuery statement);
    /// Adds the statements of a script. SET and USE hold for the statements after them. A comment `expect: NAME` above,
    /// in or at the end of a statement sets its expectation; one that belongs to no query is a usage Error.
    void add_script(std::string_view script, const std::string& file, QueryParameters parameters);
};

/// `paths` are files and folders.
Workload read_query_files(const std::vector<std::string>& paths, const Variables& variables,
                          const QueryParameters& parameters);

} // namespace parts
