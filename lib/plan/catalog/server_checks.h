#pragma once

#include "lib/schema/definition.h"
#include "lib/sql/migrations.h"

namespace parts {

/// Stands for the type of a column that comes from a function which is not known here.
constexpr std::string_view type_not_inferred = "NotInferred";

/// Throws a usage Error where a server would reject the statement that has left `table` as it is. Agrees with
/// MergeTreeData::checkProperties and MergeTreeData::checkAlterIsPossible. A function that is not known here passes.
void require_accepted_by_server(const CreateTable& table, const MigrationStep& step, const BindOptions& options);

} // namespace parts
