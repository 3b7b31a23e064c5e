#include "formats/column/aggregate/combinators.h"

#include "formats/column/encodings/row_binary.h"

#include <algorithm>

namespace parts {
namespace {

/// States that are those of the inner function, unless a subclass says otherwise.
class WrappedStates : public AggregateStates {
public:
    WrappedStates(const AggregateFunction& /*outer*/, const AggregateFunction& inner) : inner_(inner.create_states()) {}

    void resize(size_t groups) override { inner_->resize(groups); }
    [[nodiscard]] size_t size() const override { return inner_->size(); }
    [[nodiscard]] uint64_t memory_bytes() const override { return inner_->memory_bytes(); }
    void add_plain(Arguments arguments, Groups groups) override { inner_->add_plain(arguments, groups); }
    void merge_state(uint32_t group, ByteReader& stored) override { inner_->merge_state(group, stored); }
    void write_state(uint32_t group, Bytes& out) override { inner_->write_state(group, out); }
    void write_canonical(uint32_t group, Bytes& out) override { inner_->write_canonical(group, out); }
    void write_result(uint32_t group, Bytes& out) override { inner_->write_result(group, out); }

    static void skip(const AggregateFunction& /*outer*/, const AggregateFunction& inner, ByteReader& in) {
        inner.skip_state(in);
    }

protected:
    /// Adds the rows that pass `keep`.
    template <class Keep>
    void add_some(Arguments arguments, Groups groups, Keep&& keep) {
        Buffer<uint32_t> rows;
        Buffer<uint32_t> kept_groups;
        for (uint32_t row = 0; row < groups.size(); ++row) {
            if (keep(row)) {
                rows.push_back(row);
                kept_groups.push_back(groups[row]);
            }
        }
        if (rows.size() == groups.size())
            return inner_->add_plain(arguments, groups);
        std::vector<Column> kept(arguments.size());
        std::vector<const Column*> pointers;
        for (size_t i = 0; i < arguments.size(); ++i) {
            kept[i] = take(*arguments[i], rows);
            pointers.push_back(&kept[i]);
        }
        inner_->add_plain(pointers, kept_groups);
    }
    AggregateStates& inner() { return *inner_; }

private:
    std::unique_ptr<AggregateStates> inner_;
};

template <class States>
class WrappingFunction final : public AggregateFunction {
public:
    WrappingFunction(OwnedFunction inner, Traits traits)
        : AggregateFunction(std::move(traits)), inner_(std::move(inner)) {}

    void skip_state(ByteReader& in) const override { States::skip(*this, *inner_, in); }
    [[nodiscard]] std::unique_ptr<AggregateStates> create_states() const override {
        return std::make_unique<States>(*this, *inner_);
    }

private:
    OwnedFunction inner_;
};

template <class States>
OwnedFunction wrap(OwnedFunction inner, const AggregateFunction::Traits& traits) {
    return std::make_unique<WrappingFunction<States>>(std::move(inner), traits);
}

/// Remembers which groups were given a row.
class SeenStates : public WrappedStates {
public:
    SeenStates(const AggregateFunction& outer, const AggregateFunction& inner)
        : WrappedStates(outer, inner), result_(outer.traits().result),
          adds_null_(result_ && result_->name != inner.traits().result->name) {}

    void resize(size_t groups) override {
        WrappedStates::resize(groups);
        seen_.resize(groups);
    }

protected:
    void write_result_or_default(uint32_t group, Bytes& out) {
        if (!result_)
            throw cannot_finalize();
        if (!seen_[group])
            return write_default_value(*result_, out);
        if (adds_null_)
            out.push_back(0);
        inner().write_result(group, out);
    }
    std::vector<bool>::reference seen(uint32_t group) { return seen_[group]; }

private:
    TypePtr result_;
    bool adds_null_;
    std::vector<bool> seen_;
};

template <bool conditional>
class NullSkippingStates final : public SeenStates {
public:
    NullSkippingStates(const AggregateFunction& outer, const AggregateFunction& inner)
        : SeenStates(outer, inner), rule_(outer.traits().only_nulls) {}

    void add_plain(Arguments arguments, Groups groups) override {
        std::vector<const Column*> values;
        std::vector<const char*> null_maps;
        for (const Column* argument : arguments) {
            const bool nullable = argument->type->layout == Layout::nullable;
            values.push_back(nullable ? argument->children.data() : argument);
            if (nullable)
                null_maps.push_back(argument->data.data());
        }
        add_some(values, groups, [&](size_t row) {
            if (std::ranges::any_of(null_maps, [row](const char* nulls) { return nulls[row] != 0; }))
                return false;
            if (!conditional || values.back()->data[row] != 0)
                seen(groups[row]) = true;
            return true;
        });
    }
    void merge_state(uint32_t group, ByteReader& stored) override {
        if (state_follows(rule_, stored)) {
            seen(group) = true;
            inner().merge_state(group, stored);
        }
    }
    void write_state(uint32_t group, Bytes& out) override {
        if (write_mark(group, out))
            inner().write_state(group, out);
    }
    void write_canonical(uint32_t group, Bytes& out) override {
        if (write_mark(group, out))
            inner().write_canonical(group, out);
    }
    void write_result(uint32_t group, Bytes& out) override {
        if (rule_ == OnlyNulls::null)
            write_result_or_default(group, out);
        else
            inner().write_result(group, out);
    }
    static void skip(const AggregateFunction& outer, const AggregateFunction& inner, ByteReader& in) {
        if (state_follows(outer.traits().only_nulls, in))
            inner.skip_state(in);
    }

private:
    static bool state_follows(OnlyNulls rule, ByteReader& in) {
        return rule == OnlyNulls::empty || in.read<uint8_t>() != 0;
    }
    bool write_mark(uint32_t group, Bytes& out) {
        const bool follows = rule_ != OnlyNulls::null || seen(group);
        if (rule_ != OnlyNulls::empty)
            put(out, follows);
        return follows;
    }

    OnlyNulls rule_;
};

class FallbackStates final : public SeenStates {
public:
    using SeenStates::SeenStates;

    void add_plain(Arguments arguments, Groups groups) override {
        inner().add_plain(arguments, groups);
        for (const uint32_t group : groups)
            seen(group) = true;
    }
    void merge_state(uint32_t group, ByteReader& stored) override {
        inner().merge_state(group, stored);
        if (stored.read<uint8_t>() != 0)
            seen(group) = true;
    }
    void write_state(uint32_t group, Bytes& out) override {
        inner().write_state(group, out);
        put<bool>(out, seen(group));
    }
    void write_result(uint32_t group, Bytes& out) override { write_result_or_default(group, out); }
    static void skip(const AggregateFunction& /*outer*/, const AggregateFunction& inner, ByteReader& in) {
        inner.skip_state(in);
        in.skip(1);
    }
};

class IfStates final : public WrappedStates {
public:
    using WrappedStates::WrappedStates;
    void add_plain(Arguments arguments, Groups groups) override {
        const Bytes& condition = arguments.back()->data;
        add_some(arguments.first(arguments.size() - 1), groups, [&](size_t row) { return condition[row] != 0; });
    }
};

class ArrayStates final : public WrappedStates {
public:
    using WrappedStates::WrappedStates;
    void add_plain(Arguments arguments, Groups groups) override {
        ArrayItems items(arguments);
        for (uint32_t& row : items.rows)
            row = groups[row];
        inner().add_plain(items.columns, items.rows);
    }
};

class StateResultStates final : public WrappedStates {
public:
    using WrappedStates::WrappedStates;
    void write_result(uint32_t group, Bytes& out) override { inner().write_state(group, out); }
};

class MergingStates final : public WrappedStates {
public:
    using WrappedStates::WrappedStates;
    void add_plain(Arguments arguments, Groups groups) override { inner().merge(*arguments[0], groups); }
};

TypePtr or_null(const TypePtr& type) {
    return type && fits_in_nullable(*type) ? nullable_type(type) : type;
}

} // namespace

ArrayItems::ArrayItems(Arguments arrays) {
    const Buffer<uint64_t>& offsets = arrays[0]->offsets;
    for (const Column* array : arrays) {
        if (!std::ranges::equal(array->offsets, offsets))
            throw Error::refused("the arrays given to an aggregate function differ in length");
        columns.push_back(array->children.data());
    }
    for (uint32_t row = 0; row + 1 < offsets.size(); ++row)
        std::fill_n(rows.extend(offsets[row + 1] - offsets[row]), offsets[row + 1] - offsets[row], row);
}

OwnedFunction skipping_nulls(OwnedFunction inner, OnlyNulls only_nulls, bool conditional) {
    AggregateFunction::Traits traits = inner->traits();
    traits.only_nulls = only_nulls;
    if (only_nulls == OnlyNulls::null)
        traits.result = or_null(traits.result);
    return (conditional ? wrap<NullSkippingStates<true>> : wrap<NullSkippingStates<false>>)(std::move(inner), traits);
}

OwnedFunction with_if(OwnedFunction inner) {
    const AggregateFunction::Traits traits = inner->traits();
    return wrap<IfStates>(std::move(inner), traits);
}

OwnedFunction with_array(OwnedFunction inner) {
    const AggregateFunction::Traits traits = inner->traits();
    return wrap<ArrayStates>(std::move(inner), traits);
}

OwnedFunction with_fallback(OwnedFunction inner, bool null) {
    AggregateFunction::Traits traits = inner->traits();
    traits.ignores_order = false;
    if (null) {
        traits.result = or_null(traits.result);
        if (traits.only_nulls == OnlyNulls::null)
            traits.only_nulls = OnlyNulls::empty;
    }
    return wrap<FallbackStates>(std::move(inner), traits);
}

OwnedFunction with_state(OwnedFunction inner, TypePtr result) {
    AggregateFunction::Traits traits = inner->traits();
    traits.result = std::move(result);
    return wrap<StateResultStates>(std::move(inner), traits);
}

OwnedFunction with_merge(OwnedFunction inner) {
    const AggregateFunction::Traits traits = inner->traits();
    return wrap<MergingStates>(std::move(inner), traits);
}

} // namespace parts
