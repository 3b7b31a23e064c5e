#pragma once

#include "lib/table/changes/patch_part.h"
#include "lib/table/changes/pending.h"

namespace parts {

/// Turns the patches and mutations of one part, given in the order of their versions, into steps.
/// Steps use the names that columns have now. Refuses what cannot be computed here.
class ChangePlanner {
public:
    /// `mutations` are all that are pending on the part, since their renames and drops hold whether or not they run.
    /// The arguments outlive this object; `table` may be null.
    ChangePlanner(const Part& part, TableDefinitionPtr table, const ExprContext& context,
                  std::span<const ParsedMutation> mutations, const std::vector<std::string>& ignored_columns);

    void add_patch(const std::shared_ptr<const PatchPart>& patch);
    /// Without `computes`, only what SELECT shows of the mutation takes effect.
    void add_mutation(const ParsedMutation& mutation, bool computes);
    /// The server is to run this mutation on the part that is written.
    void leave_pending(const ParsedMutation& mutation) const;
    PendingChanges finish();

private:
    /// What has become of the column that had this name at that version. Nothing if it was dropped.
    [[nodiscard]] std::optional<std::string> current_name(std::string name, int64_t version) const;
    [[nodiscard]] bool is_in(const std::optional<PartitionClause>& partition) const;
    [[nodiscard]] ExprPtr bind(const Ast& expression, const ParsedMutation& mutation) const;
    void flush_patches();
    /// Adds the steps that give a column its present values, if neither the part nor an earlier step has.
    void provide(const std::string& column, size_t depth = 0);
    void add_step(ChangeStep step);
    void add_command(const AlterCommand& command, const ParsedMutation& mutation);
    void add_update(const AlterCommand& command, const ParsedMutation& mutation);
    void refresh_materialized(std::set<std::string> updated, const std::string& origin);

    const Part& part_;
    const ExprContext& context_;
    std::span<const ParsedMutation> mutations_;
    PendingChanges planned_;
    std::map<std::string, std::vector<PatchedRows::Source>> waiting_patches_;
};

} // namespace parts
