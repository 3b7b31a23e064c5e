#include "lib/scan/bound_scan.h"

#include "formats/base/quoting.h"
#include "formats/part/column_list.h"
#include "lib/expr/operand.h"
#include "lib/rows/part_batches.h"
#include "lib/scan/final_rows.h"
#include "lib/scan/part_constants.h"
#include "lib/scan/pruning.h"

#include <algorithm>

namespace parts {
namespace {

/// How far the columns of a condition are read ahead of the others.
constexpr size_t probed_granules = 32;

/// Some columns of a part, over ranges of its granules.
class RangeBatches {
public:
    RangeBatches(const Part& part, const TableDefinition* table, const std::vector<std::string>& names,
                 const std::vector<NameAndType>& constants, DeletedRows deleted)
        : part_(part), batches_(part, table, names, deleted) {
        for (const NameAndType& constant : constants)
            constants_.add(constant.name, part_constant(constant, part));
    }

    void start(MarkRange range) {
        if (batches_.position() != part_.granule_starts[range.begin])
            batches_.seek(range.begin);
        end_ = part_.granule_starts[range.end];
    }

    /// Nothing at the end of the range.
    std::optional<Block> next() {
        if (batches_.position() >= end_)
            return std::nullopt;
        Block block = *batches_.next({.rows = std::min<uint64_t>(BatchLimits().rows, end_ - batches_.position())});
        for (size_t i = 0; i < constants_.columns.size(); ++i)
            block.add(constants_.names[i], repeat(*constants_.columns[i], 0, block.rows));
        return block;
    }

    void verify_if_ended() {
        if (batches_.position() == part_.rows)
            batches_.verify_end();
    }

private:
    const Part& part_;
    PartBatches batches_;
    Block constants_;
    uint64_t end_ = 0;
};

ExprPtr bind_condition(const std::string& sql, const Scope& scope) try {
    ExprPtr condition = bind_expression(sql, scope);
    const TypePtr type = bare_type(type_of(*condition));
    if (!is_native_number(*type) && type->id != TypeId::Nothing)
        throw Error::usage("its type is " + condition->type->name, "compare it with something");
    return condition;
} catch (Error& error) {
    error.cause = "the condition on rows: " + error.cause;
    throw;
}

} // namespace

class BoundScan::Reader final : public RowSource {
public:
    Reader(const BoundScan& scan, const Part& part) : scan_(scan), part_(part) {
        if (part.rows != 0)
            candidates_ = scan.pruner_ ? scan.pruner_->granules_to_read(part) : MarkRanges{{0, part.granule_count()}};
        std::ranges::reverse(candidates_);
        if (!candidates_.empty() && scan.condition_ && scan.condition_->deterministic &&
            2 * scan.condition_inputs_.from_rows.size() <= scan.all_inputs_.from_rows.size())
            open(probe_, scan.condition_inputs_);
    }

    std::optional<Block> next() override {
        std::optional<Block> input;
        while (!rows_ || !(input = rows_->next()))
            if (!start_next_range())
                return std::nullopt;
        return scan_.select_from(std::move(*input));
    }

private:
    void open(std::optional<RangeBatches>& batches, const Inputs& inputs) const {
        batches.emplace(part_, scan_.definition_, inputs.from_rows, inputs.constants, scan_.deleted_);
    }

    [[nodiscard]] Buffer<uint8_t> passing_rows(const Block& block) const {
        return true_rows(*evaluate(*scan_.condition_, block));
    }

    bool start_next_range() {
        while (wanted_.empty() && !candidates_.empty())
            choose_granules();
        if (wanted_.empty()) {
            if (rows_)
                rows_->verify_if_ended();
            rows_.reset();
            return false;
        }
        if (!rows_)
            open(rows_, scan_.all_inputs_);
        rows_->start(wanted_.back());
        wanted_.pop_back();
        return true;
    }

    /// The other columns are not read where no row passes. Once that spares nothing, it is given up for the part.
    void choose_granules() {
        MarkRange& candidate = candidates_.back();
        const MarkRange stretch{candidate.begin,
                                probe_ ? std::min(candidate.end, candidate.begin + probed_granules) : candidate.end};
        candidate.begin = stretch.end;
        if (candidate.begin == candidate.end)
            candidates_.pop_back();
        if (!probe_)
            return wanted_.push_back(stretch);
        for (size_t granule = stretch.begin; granule < stretch.end; ++granule)
            if (has_passing_row(granule))
                append_range(wanted_, {granule, granule + 1});
        if (count_marks(wanted_) == probed_granules)
            probe_.reset();
        std::ranges::reverse(wanted_);
    }

    bool has_passing_row(size_t granule) {
        bool found = false;
        probe_->start({granule, granule + 1});
        while (const std::optional<Block> block = probe_->next())
            found = found || (block->rows != 0 && std::ranges::count(passing_rows(*block), 1) != 0);
        return found;
    }

    const BoundScan& scan_;
    const Part& part_;
    MarkRanges candidates_, wanted_; ///< What the indexes have left, and then the probe. The next range is the last.
    std::optional<RangeBatches> probe_, rows_;
};

class BoundScan::FinalReader final : public RowSource {
public:
    FinalReader(const BoundScan& scan, std::unique_ptr<RowSource> merged) : scan_(scan), merged_(std::move(merged)) {}

    std::optional<Block> next() override {
        std::optional<Block> input = merged_->next();
        return input ? std::optional(scan_.select_from(std::move(*input))) : std::nullopt;
    }

private:
    const BoundScan& scan_;
    std::unique_ptr<RowSource> merged_;
};

BoundScan::BoundScan(const TableSnapshot& table, const ScanRequest& request, const Part* as_stored)
    : definition_(as_stored == nullptr ? &table.require_definition() : nullptr),
      stored_(as_stored == nullptr ? nullptr : as_stored->columns), deleted_(request.deleted) {
    const Scope scope = make_scope(table.context);
    std::vector<std::string> names = request.columns;
    if (request.is_for_all_columns())
        names = as_stored == nullptr ? stored_column_names(*definition_) : names_of(visible_columns(*as_stored));
    for (const std::string& name : names) {
        if (!scope.find(name) && name.find('.') == std::string::npos)
            throw Error::usage("there is no column " + quote_name_if_needed(name));
        values_.push_back(bind_expression(*make_identifier(name), scope));
        columns_.push_back({name, type_of(*values_.back())});
    }
    for (const auto& [name, sql] : request.computed) {
        values_.push_back(bind_expression(sql, scope));
        columns_.push_back({name, type_of(*values_.back())});
    }
    std::vector<ExprPtr> computed = values_;
    if (!request.where.empty()) {
        condition_ = computed.emplace_back(bind_condition(request.where, scope));
        condition_inputs_ = inputs_of({condition_});
        if (definition_ != nullptr)
            pruner_ = std::make_unique<Pruner>(table, condition_, scope, request.indexes);
    }
    all_inputs_ = inputs_of(computed);
}

BoundScan::~BoundScan() = default;

Scope BoundScan::make_scope(const ExprContext& context) const {
    const auto own_column = [this](const std::string& name) -> ExprPtr {
        if (definition_ != nullptr)
            return definition_->scope().find(name);
        const std::optional<size_t> stored = stored_->find(name);
        const TypePtr type = stored ? (*stored_)[*stored].type : hidden_column_type(name);
        return type ? column_expr(name, type) : nullptr;
    };
    const auto find = [this, own_column](const std::string& name) -> ExprPtr {
        if (ExprPtr own = own_column(name))
            return own;
        const TypePtr type = part_constant_type(name, definition_);
        return type ? column_expr(name, type) : nullptr;
    };
    return {find, context, true};
}

BoundScan::Inputs BoundScan::inputs_of(const std::vector<ExprPtr>& expressions) const {
    Inputs inputs;
    for (NameAndType& column : required_columns(expressions)) {
        const bool is_own =
            definition_ != nullptr ? definition_->find_column(column.name) != nullptr : !!stored_->find(column.name);
        if (is_own || hidden_column_type(column.name))
            inputs.from_rows.push_back(std::move(column.name));
        else
            inputs.constants.push_back(std::move(column));
    }
    return inputs;
}

Block BoundScan::select_from(Block input) const {
    if (condition_ && input.rows != 0)
        input = filter_rows(input, true_rows(*evaluate(*condition_, input)));
    Block block{.rows = input.rows};
    for (size_t i = 0; i < values_.size(); ++i)
        block.add(columns_[i].name, evaluate(*values_[i], input));
    return block;
}

bool BoundScan::may_select(const PartName& part) const {
    Block known{.rows = 1};
    for (const NameAndType& column : condition_inputs_.constants)
        if (std::optional<Column> value = constant_from_name(column, part))
            known.add(column.name, std::move(*value));
    const auto is_known = [&](const NameAndType& column) { return known.find(column.name) != nullptr; };
    return known.columns.empty() || std::ranges::none_of(operands_of("and", condition_), [&](const ExprPtr& conjunct) {
               return conjunct->deterministic && std::ranges::all_of(required_columns(*conjunct), is_known) &&
                      true_rows(*evaluate(*conjunct, known))[0] == 0;
           });
}

std::unique_ptr<RowSource> BoundScan::open(const Part& part) const {
    return std::make_unique<Reader>(*this, part);
}

std::unique_ptr<RowSource> BoundScan::open_final(const std::vector<const Part*>& parts) const {
    if (!all_inputs_.constants.empty())
        throw Error::refused("--final cannot give the virtual column " + all_inputs_.constants.front().name,
                             "leave it out; --partition chooses partitions");
    return std::make_unique<FinalReader>(*this, final_rows(*definition_, parts, all_inputs_.from_rows));
}

std::vector<NameAndType> visible_columns(const Part& part) {
    std::vector<NameAndType> columns;
    for (const NameAndType& column : *part.columns)
        if (!hidden_column_type(column.name))
            columns.push_back(column);
    return columns;
}

std::vector<std::string> stored_column_names(const TableDefinition& table) {
    std::vector<std::string> names;
    for (const ColumnDefinition& column : table.columns)
        names.push_back(column.name);
    return names;
}

} // namespace parts
