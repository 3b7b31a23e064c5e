#include "lib/query/statement.h"

#include "lib/expr/cast.h"
#include "lib/expr/operand.h"
#include "lib/index/expr_shapes.h"
#include "lib/query/joins.h"
#include "lib/query/select_rows.h"
#include "lib/query/subquery_values.h"
#include "lib/schema/binding.h"
#include "lib/sql/lexer.h"

#include <algorithm>
#include <utility>

namespace parts {
namespace {

constexpr size_t most_layers = 100'000;

/// Where in the statement a SELECT stands.
struct QueryPlace {
    std::vector<Setting> settings;
    bool is_outermost = true; ///< Projections are chosen for a plan as a whole, by its outermost query's settings.
    bool is_joined = false;
    bool is_join_operand = false; ///< It stands for a table that a JOIN names itself, with no subquery between.
    bool is_sorted_above_join = false;
    ReadStage stage = ReadStage::main;

    void enter(const Select& select) {
        constexpr std::string_view outermost_only[] = {"optimize_use_projections", "optimize_use_implicit_projections",
                                                       "force_optimize_projection", "force_optimize_projection_name"};
        for (const Setting& setting : select.settings) {
            if (to_lower_ascii(setting.value) == "default")
                std::erase_if(settings, [&](const Setting& earlier) { return earlier.name == setting.name; });
            else if (is_outermost || std::ranges::count(outermost_only, setting.name) == 0)
                settings.push_back(setting);
        }
        is_outermost = false;
    }
};

/// A SELECT with the subqueries below it, down to a table, a JOIN or a set operation.
struct QueryChain {
    const Select* innermost = nullptr;
    QueryPlace place;
    PlanSettings settings;
    QueryBase base;
    NamedSource named;
    std::optional<JoinedTable> joined;
    std::vector<SelectPtr> branches;
    FlatQuery flat;
};

SourceColumns columns_of_table(const TableDefinition& table, bool with_virtual) {
    SourceColumns columns;
    for (const ColumnDefinition& column : table.columns)
        columns.push_back(
            {column.name, column.obstacle ? nullptr : column.type, column.default_kind != DefaultKind::materialized});
    for (const auto& [name, value] : table.aliases)
        columns.push_back({name, value->type, false});
    for (const ExprPtr& column : with_virtual ? part_constant_columns(table) : std::vector<ExprPtr>{})
        columns.push_back({column->name, column->type, false});
    for (const std::string_view name : {part_offset_column, block_number_column, block_offset_column})
        if (with_virtual)
            columns.push_back({std::string(name), hidden_column_type(name), false});
    return columns;
}

bool reads_projection_key(const ExprPtr& conjunct, const TableDefinition& table) {
    const std::vector<NameAndType> columns = required_columns(*conjunct);
    return std::ranges::any_of(table.projections, [&](const ProjectionDefinition& projection) {
        if (!projection.table)
            return false;
        const std::vector<NameAndType>& key = projection.table->primary_key.columns;
        return std::ranges::find_first_of(key, columns, {}, &NameAndType::name, &NameAndType::name) != key.end();
    });
}

class StatementBinder {
public:
    StatementBinder(const Select& select, QueryCatalog& catalog, const StatementOptions& options)
        : catalog_(catalog), options_(options),
          linked_(link_query(select, options.database, catalog, options.context)) {}

    BoundStatement bind() && {
        result_.features = linked_.functions;
        result_.inexact = linked_.inexact;
        choose_stand_in();
        collect(*linked_.select, {});
        std::ranges::stable_partition(result_.reads,
                                      [](const QueryRead& read) { return read.stage == ReadStage::main; });
        return std::move(result_);
    }

    DescribedStatement describe() && {
        choose_stand_in();
        return {result_columns(*linked_.select, {}), std::move(result_.unknown_tables)};
    }

private:
    struct Subquery {
        SelectPtr query; ///< Kept, so that no other takes its address.
        AstPtr node;
    };

    void choose_stand_in() {
        std::vector<TableName> unknown;
        bool is_read = !options_.fallback;
        for (const auto* names : {&linked_.tables, &linked_.inner_tables}) {
            for (const TableName& name : *names) {
                const NamedSource source = catalog_.resolve(name.database, name.name);
                is_read |= source.table == options_.fallback;
                if (!source.is_known() && std::ranges::count(unknown, name) == 0)
                    unknown.push_back(name);
            }
            if (!is_read && !unknown.empty() && !stand_in_)
                stand_in_ = unknown.front();
        }
        std::ranges::transform(unknown, std::back_inserter(result_.unknown_tables), &TableName::text);
        for (const TableName& name : unknown)
            result_.warnings.push_back(
                "no table or view " + name.text() + " is known, so " +
                (name == stand_in_ ? "it is taken for the table given" : "its read is not planned"));
        if (stand_in_ && std::ranges::count_if(unknown, [&](const auto& name) {
                             return std::ranges::count(linked_.tables, name) != 0;
                         }) > 1)
            result_.inexact.emplace_back("several names are unknown, and any of them may be the table given");
    }

    NamedSource resolve(const TableSource& source) {
        if (source.function || source.name.empty())
            return generated_source(source, options_.context);
        if (TableName{source.database, source.name} == stand_in_)
            return {.table = options_.fallback, .is_merge_tree = true};
        return catalog_.resolve(source.database, source.name);
    }

    /// Of a source that is not known, any name in the statement may be a column.
    SourceColumns columns_of(const NamedSource& source) const {
        if (source.table && !source.table->columns.empty())
            return columns_of_table(*source.table, source.is_merge_tree);
        SourceColumns columns{{"(any)"}};
        for (const std::string& name : linked_.identifiers)
            for (size_t start = 0; start <= name.size(); start = std::min(name.find('.', start), name.size()) + 1)
                columns.push_back({name.substr(start)});
        return columns;
    }

    SourceColumns columns_of(const TableSource& source, const QueryPlace& place) {
        SourceColumns columns = source.query ? result_columns(*source.query, place) : columns_of(resolve(source));
        for (size_t i = 0; i < std::min(columns.size(), source.column_names.size()); ++i)
            columns[i].name = source.column_names[i];
        return columns;
    }

    const SourceColumns& result_columns(const Select& select, const QueryPlace& place) {
        if (const auto known = described_.find(&select); known != described_.end())
            return known->second;
        const QueryChain chain = chain_of(select, place);
        TreeBinder binder(*chain.base.table, *embedded_, chain.settings);
        const std::vector<TypePtr> types = result_types(chain.flat, binder);
        SourceColumns columns;
        for (size_t i = 0; i < types.size(); ++i)
            columns.push_back({chain.flat.result[i].name, types[i]});
        return described_[&select] = std::move(columns);
    }

    /// The names are the first branch's, and the types hold every branch's values.
    QueryBase base_of_branches(const QueryChain& chain) {
        SourceColumns columns = result_columns(*chain.branches.front(), chain.place);
        for (const SelectPtr& branch : chain.branches) {
            const SourceColumns& other = result_columns(*branch, chain.place);
            for (size_t i = 0; i < columns.size(); ++i) {
                TypePtr& type = columns[i].type;
                const bool typed = type && i < other.size() && other[i].type;
                type = !typed ? nullptr : type->name == other[i].type->name ? type : common_type({type, other[i].type});
            }
        }
        QueryBase base{.columns = std::vector<NamedOutput>{}};
        const std::vector<std::string>& renamed = chain.innermost->from.column_names;
        for (size_t i = 0; i < columns.size(); ++i) {
            const std::string name = std::exchange(columns[i].name, "__column" + std::to_string(i + 1));
            base.columns->push_back({i < renamed.size() ? renamed[i] : name, make_identifier(columns[i].name)});
        }
        base.table = table_of_columns(columns, options_.context);
        return base;
    }

    void find_base(QueryChain& chain) {
        const Select& select = *chain.innermost;
        if (!select.joins.empty()) {
            std::vector<SourceColumns> sources{columns_of(select.from, chain.place)};
            for (const Join& join : select.joins)
                sources.push_back(columns_of(join.source, chain.place));
            chain.base = chain.joined.emplace(select, sources, options_.context).base();
        } else if (const SelectPtr& query = select.from.query) {
            chain.branches = query->branches.empty() ? std::vector{query} : query->branches;
            chain.base = base_of_branches(chain);
        } else {
            chain.named = resolve(select.from);
            const bool has_columns = chain.named.table && !chain.named.table->columns.empty();
            chain.base.table =
                has_columns ? chain.named.table : table_of_columns(columns_of(chain.named), options_.context);
        }
    }

    /// Without `descends`, a subquery after FROM counts as a set operation of one branch.
    QueryChain chain_of(const Select& select, QueryPlace place, bool descends = true) {
        std::vector<const Select*> layers{&select};
        while (descends && layers.back()->joins.empty() && layers.back()->from.query &&
               layers.back()->from.query->branches.empty())
            layers.push_back(layers.back()->from.query.get());
        layers_ += layers.size();
        if (layers_ > most_layers)
            throw Error::refused("the query reads its subqueries more than 100,000 times", "simplify the query");
        for (const Select* layer : layers)
            place.enter(*layer);
        std::vector<Setting> given = place.settings;
        given.insert(given.end(), options_.settings.begin(), options_.settings.end());
        QueryChain chain{layers.back(), std::move(place), PlanSettings::from(given, options_.version)};
        chain.settings.now = options_.context.now;
        // The order of a JOIN's sides is chosen by their sizes, for which their skip indexes are applied at once.
        chain.settings.use_skip_indexes_on_data_read &= !chain.place.is_join_operand;
        find_base(chain);
        chain.flat = flatten_query(layers, chain.base, [&](const SelectPtr& query, SubqueryUse use) {
            return subquery(query, use, chain.place);
        });
        return chain;
    }

    /// Adds the reads of a SELECT.
    void collect(const Select& select, const QueryPlace& place) {
        QueryChain chain = chain_of(select, place);
        if (!chain.named.inexact.empty())
            result_.inexact.push_back(chain.named.inexact);
        if (!chain.base.columns && !chain.named.is_merge_tree)
            return;
        chain.settings.optimize_functions_to_subcolumns &= !chain.base.columns;
        Query query = bind_query(chain.flat, *chain.base.table, *embedded_, chain.settings);
        if (chain.joined)
            collect_joined(chain, query);
        else if (chain.base.columns)
            collect_branches(chain, query);
        else
            add_read(std::move(chain), std::move(query));
    }

    /// Adds the reads of `SELECT columns FROM source WHERE conjuncts`.
    void collect_source(TableSource source, const SourceDemand& demand, const QueryPlace& place,
                        const std::function<std::string(const std::string&)>& source_name) {
        source.alias.clear();
        Select select{.from = std::move(source)};
        std::ranges::transform(demand.columns, std::back_inserter(select.columns), make_identifier);
        AstList conjuncts;
        for (const ExprPtr& conjunct : demand.conjuncts) {
            AstList inputs;
            for (const NameAndType& column : required_columns(*conjunct))
                inputs.push_back(make_identifier(source_name(column.name)));
            conjuncts.push_back(embedded_->embed(conjunct, std::move(inputs)));
        }
        if (!conjuncts.empty())
            select.where = conjuncts.size() == 1 ? conjuncts.front() : make_function("and", std::move(conjuncts));
        collect(select, place);
    }

    void collect_joined(const QueryChain& chain, const Query& query) {
        result_.features.insert("JOIN");
        const Select& select = *chain.innermost;
        const std::vector<SourceDemand> demands = chain.joined->demands(query);
        QueryPlace place = chain.place;
        place.is_joined = true;
        const bool keeps_a_side = std::ranges::any_of(
            select.joins, [](const Join& join) { return join.kind == JoinKind::left || join.kind == JoinKind::right; });
        place.is_sorted_above_join |= keeps_a_side && query.limit && !query.sort.empty();
        for (size_t i = 0; i < demands.size(); ++i) {
            const TableSource& source = i == 0 ? select.from : select.joins[i - 1].source;
            place.is_join_operand = !source.query;
            collect_source(source, demands[i], place,
                           [&](const std::string& column) { return chain.joined->source_name(column); });
        }
    }

    void collect_branches(const QueryChain& chain, const Query& query) {
        result_.features.insert("UNION");
        const SetOperation operation = chain.innermost->from.query->operation;
        const TableDefinition& table = *chain.base.table;
        std::vector<std::string> all;
        std::ranges::transform(table.columns, std::back_inserter(all), &ColumnDefinition::name);
        SourceDemand demand{operation == SetOperation::union_all ? query.columns : all};
        if (operation == SetOperation::union_all || operation == SetOperation::union_distinct)
            demand.conjuncts = query.conjuncts;
        if (operation == SetOperation::union_distinct)
            std::erase_if(demand.conjuncts, is_constant);
        for (const SelectPtr& branch : chain.branches) {
            // A branch that is asked for nothing in particular keeps its own plan, such as a trivial count.
            if ((demand.conjuncts.empty() && demand.columns.size() == all.size()) ||
                result_columns(*branch, chain.place).size() < all.size())
                collect(*branch, chain.place);
            else
                collect_source({.query = branch, .column_names = all}, demand, chain.place, std::identity());
        }
    }

    void add_read(QueryChain chain, Query query) {
        if (chain.named.is_distributed && (chain.flat.through_subquery || chain.flat.enclosed || chain.place.is_joined))
            result_.inexact.emplace_back(
                "what a Distributed table sends to its shards from within a subquery or a JOIN is not modelled");
        if (chain.flat.through_subquery || chain.flat.enclosed)
            result_.features.insert("subquery");
        for (const ExprPtr& conjunct : query.conjuncts) {
            if (builds_sets_in_advance(conjunct, query, *chain.base.table, chain.settings))
                read_sets_in_advance(*conjunct);
            else if (chain.settings.optimize_use_projections && reads_projection_key(conjunct, *chain.base.table) &&
                     find_node(conjunct, [&](const Expr& node) { return reads_of_sets_.contains(&node); }))
                result_.inexact.emplace_back("whether a set is built while a projection is tried is not modelled");
        }
        result_.reads.push_back({chain.base.table, std::move(chain.flat), embedded_, std::move(chain.settings),
                                 std::move(query), chain.place.stage, chain.place.is_joined,
                                 chain.place.is_sorted_above_join});
    }

    void read_sets_in_advance(const Expr& node) {
        if (const auto found = reads_of_sets_.find(&node); found != reads_of_sets_.end())
            for (size_t read = found->second.first; read < found->second.second; ++read)
                result_.reads[read].stage = ReadStage::advance;
        for (const ExprPtr& argument : node.arguments)
            read_sets_in_advance(*argument);
    }

    std::vector<Column> rows_of(const Select& select, const QueryPlace& place, bool descends = true) {
        const QueryChain chain = chain_of(select, place, descends);
        if (chain.flat.enclosed)
            return rows_of(select, place, false);
        if (chain.joined || select.with_ties ||
            (chain.base.columns && chain.innermost->from.query->operation > SetOperation::union_all))
            throw Error::refused(
                "a subquery with JOIN, WITH TIES or a set operation other than UNION ALL is not computed");
        const TableDefinition& table = *chain.base.table;
        TreeBinder binder(table, *embedded_, chain.settings);
        return select_rows(chain.flat, binder, [&](const std::vector<std::string>& columns, const RowSink& sink) {
            if (chain.named.is_distributed)
                throw Error::refused("a subquery on a Distributed table needs the rows of every shard");
            if (chain.named.is_merge_tree)
                catalog_.scan(table, bind_query(chain.flat, table, *embedded_, chain.settings), columns, sink);
            else if (!chain.base.columns)
                sink(generated_rows(chain.innermost->from));
            for (const SelectPtr& branch : chain.branches)
                sink(block_of_table(table, rows_of(*branch, chain.place)));
        });
    }

    AstPtr subquery(const SelectPtr& query, SubqueryUse use, QueryPlace place) {
        if (const auto known = subqueries_.find({query.get(), use}); known != subqueries_.end())
            return known->second.node;
        result_.features.insert("subquery");
        place.is_outermost = true;
        place.is_joined = place.is_join_operand = place.is_sorted_above_join = false;
        place.stage =
            use == SubqueryUse::set && place.stage != ReadStage::advance ? ReadStage::set : ReadStage::advance;
        const size_t first_read = result_.reads.size();
        const std::string name = "(subquery " + std::to_string(++subquery_count_) + ')';
        ExprPtr value;
        try {
            collect(*query, place);
            value = subquery_value(rows_of(*query, place), use);
            if (use != SubqueryUse::set && constant_text(value) == "")
                result_.inexact.emplace_back(
                    "how a comparison with an empty string from a subquery is rewritten is not modelled");
        } catch (const Error& error) {
            if (error.kind != ErrorKind::usage && error.kind != ErrorKind::refused)
                throw;
            // ClickHouse turns a subquery that uses the outer query's columns into a JOIN.
            if (error.kind == ErrorKind::usage)
                result_.inexact.push_back("a subquery is correlated, or fails: " + error.cause);
            value = opaque_expr(name, error.cause);
        }
        reads_of_sets_[value.get()] = {first_read, result_.reads.size()};
        return (subqueries_[{query.get(), use}] = {query, embedded_->embed(value)}).node;
    }

    QueryCatalog& catalog_;
    const StatementOptions& options_;
    LinkedQuery linked_;
    std::optional<TableName> stand_in_;
    std::shared_ptr<EmbeddedExpressions> embedded_ = std::make_shared<EmbeddedExpressions>();
    std::map<const Select*, SourceColumns> described_;
    std::map<std::pair<const Select*, SubqueryUse>, Subquery> subqueries_;
    std::map<const Expr*, std::pair<size_t, size_t>> reads_of_sets_;
    size_t layers_ = 0, subquery_count_ = 0;
    BoundStatement result_;
};

} // namespace

BoundStatement bind_statement(const Select& select, QueryCatalog& catalog, const StatementOptions& options) {
    return StatementBinder(select, catalog, options).bind();
}

DescribedStatement describe_statement(const Select& select, QueryCatalog& catalog, const StatementOptions& options) {
    return StatementBinder(select, catalog, options).describe();
}

} // namespace parts
