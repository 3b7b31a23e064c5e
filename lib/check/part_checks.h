#pragma once

#include "lib/check/part_scan.h"

// The stages of checking one part or projection. Each records what it finds and goes on.

namespace parts {

/// Sizes, and files that are missing, not listed or unknown.
void check_file_list(const Part& part, FindingLog& log);
/// Reads the part once for all its hashes, marks and columns, and for `checks`. Returns whether every column read
/// whole. `is_readable` is that of its LenientPart.
bool check_content(const Part& part, bool is_readable, const TableDefinition* table, const RowChecks& checks,
                   FindingLog& log, const std::function<void(double)>& advance = {});

/// Aggregate functions change the layout of their states without a word in the part. So where the bytes are as the
/// server wrote them, states that do not parse give a refusal. Any other failure is returned as it is.
Error weigh_decoding_failure(const Part& part, size_t column, const Error& failure);

/// A part whose metadata has loaded, and what to hold it against.
struct DefinedPart {
    const Part& part;
    const TableDefinition& table;
    const CheckContext& check_context;
    FindingLog& log;
};

/// How a part's rows lie among the table's partitions.
struct Placement {
    bool is_misnamed = false;  ///< They belong to another than its name says.
    bool is_scattered = false; ///< They belong to several.
};

/// The part's name against its partition.dat.
void check_partition_name(const DefinedPart& subject, Placement& placement);
/// The types in columns.txt against the declared ones. False if the file has a flipped bit that it can name, which
/// would only lead other checks astray.
bool check_column_types(const DefinedPart& subject);
/// Returns whether the part stores columns that the definition lacks.
bool check_column_names(const DefinedPart& subject);

/// The order of the rows and the primary index.
void add_sorting_checks(const DefinedPart& subject, RowChecks& checks);
/// The partition and the min-max files.
void add_partition_checks(const DefinedPart& subject, Placement& placement, RowChecks& checks);
/// The engine's signs, and columns whose stored type is not the table's.
void add_value_checks(const DefinedPart& subject, RowChecks& checks);
void add_skip_index_checks(const DefinedPart& subject, RowChecks& checks);
void add_statistics_checks(const DefinedPart& subject, RowChecks& checks);

/// What is derived from the rows can disagree with them because it was derived under another definition.
Error key_disagreement(const Part& part, std::string_view file, std::string cause);

} // namespace parts
