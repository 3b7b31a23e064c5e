#pragma once

#include "lib/sql/alter.h"
#include "lib/table/changes/pending_changes.h"
#include "lib/table/snapshot.h"

#include <mutex>

namespace parts {

class PatchPart;

/// How far the changes that wait on a part are followed.
enum class ChangeScope : uint8_t {
    select,    ///< As SELECT does: all patches, renames, drops and clears, but no other mutation.
    merge,     ///< Up to the first mutation that computes rows, which stays pending with all that came after it.
    mutations, ///< All of them, in order.
};

/// The expressions of a mutation, bound once for all parts: a list after IN can be megabytes.
struct BoundExpressions {
    std::mutex mutex;
    /// By the partition too, if they ask for its ID.
    std::map<std::pair<const Ast*, std::string>, ExprPtr> known;
};

/// A mutation's file, read.
struct ParsedMutation {
    int64_t number = 0;
    std::string path;
    std::string text;
    std::vector<AlterCommand> commands;
    std::optional<Error> obstacle; ///< Why the commands are not known.
    std::shared_ptr<BoundExpressions> bound = std::make_shared<BoundExpressions>();

    /// As system.mutations names it.
    [[nodiscard]] std::string id() const { return "mutation_" + std::to_string(number) + ".txt"; }
};

/// Nothing if its commands parse, or use what is known to be unsupported.
std::optional<Error> syntax_error_in(const Mutation& mutation);

/// The mutations and patch parts of a table that some part may still lack. Throws for none of their faults: those
/// become the obstacles of the parts concerned.
class TableChanges {
public:
    /// `table` outlives this object.
    explicit TableChanges(const TableSnapshot& table);

    /// The mutations that have yet to run on a part, ascending. None on a part that the server is done with.
    [[nodiscard]] std::span<const ParsedMutation> mutations_on(const PartName& part) const;
    /// The patch parts that a part does not hold yet, by version.
    [[nodiscard]] std::vector<std::string> patches_on(const PartName& part) const;
    /// The first mutation that would still be pending on a merge of this part. Null if none.
    [[nodiscard]] const ParsedMutation* left_pending(const PartName& part, ChangeScope scope) const;

    /// Sets `Part::pending`, or clears it where nothing changes.
    void attach(Part& part, ChangeScope scope) const;

private:
    struct KnownPatch {
        PartName name;
        std::shared_ptr<const PatchPart> patch; ///< Null with an obstacle.
        std::optional<Error> obstacle;
    };

    [[nodiscard]] std::vector<const KnownPatch*> pending_patches(const PartName& part) const;
    [[nodiscard]] PendingChanges plan(const Part& part, ChangeScope scope) const;

    const TableSnapshot& table_;
    std::vector<ParsedMutation> mutations_;
    std::map<std::string, std::vector<KnownPatch>, std::less<>> patches_; ///< By the partition that they apply to.
    std::set<PartName> retired_;
};

/// Sets `Part::pending` on the parts that a mutation or a patch part has yet to change, as SELECT sees them.
void attach_pending_changes(const TableSnapshot& table, std::span<Part> parts);

} // namespace parts
