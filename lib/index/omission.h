#pragma once

#include "lib/index/derived_writer.h"
#include "lib/schema/definition.h"

// Which indexes and statistics a new part gets, and which it lacks.

namespace parts {

/// A writer for each of the table's skip indexes and for its statistics, as far as the settings ask for them in a
/// merge. What cannot be written is named in `notices`. `columns` are those that the part stores. `unchanged` are the
/// sources if the part has exactly their rows; otherwise it is empty. The table and the parts outlive the result.
std::vector<WriterFactory> plan_index_writers(const TableDefinition& table, const std::vector<NameAndType>& columns,
                                              const PartLayout& layout, std::span<const Part* const> like,
                                              std::vector<const Part*> unchanged, std::vector<std::string>& notices);

struct Omission {
    enum class Kind : uint8_t { index, statistics };
    Kind kind = Kind::index;
    std::string name; ///< Of the index or the column; empty for the statistics of all columns.

    bool operator==(const Omission&) const = default;
};

/// What a server's merge would have given `written`, and it lacks. Statistics count where they are stated, and where
/// one of `sources` has any and `written` has none.
std::vector<Omission> omissions_in(const TableDefinition& table, const Part& written,
                                   std::span<const Part* const> sources = {});
/// What follows ALTER TABLE and its name to make up for one.
std::string materialize_command(const Omission& omission);

} // namespace parts
