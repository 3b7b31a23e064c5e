#pragma once

#include "lib/install/record.h"
#include "lib/table/snapshot.h"

// What a record keeps of parts and of a definition, so that an install knows them again.

namespace parts {

/// The first half of hash_of_all_files in system.parts.
std::string hash_of_checksums(const Part& part);
/// Reads all the bytes of a damaged one.
SourcePart describe_source(const Part& part, bool is_damaged);
NewPart describe_new_part(const Part& part, std::vector<SourcePart> sources);
/// Reads every byte, and throws a damaged Error unless the directory holds exactly that part.
void verify_new_part(const std::string& directory, const NewPart& expected);

/// What the table's active parts are compared by.
struct PartContent {
    std::string hash; ///< Empty if its checksums are lost.
    bool is_empty = false;
    uint64_t rows = 0;
};
/// Never throws for damage.
PartContent content_of(const PartPlace& place);

std::string hash_of_mutation(const Mutation& mutation);

/// For `InstallRecord::definition`.
std::map<std::string, std::string> describe_definition(const TableSnapshot& table);
/// Refuses a table that lacks one of the recorded clauses. It may have more columns, indexes and projections.
void require_same_definition(const TableSnapshot& table, const InstallRecord& record);

} // namespace parts
