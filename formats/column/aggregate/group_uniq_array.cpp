#include "formats/base/hash.h"
#include "formats/column/aggregate/combinators.h"
#include "formats/column/aggregate/element_form.h"

#include <bit>

// Must agree with ClickHouse's AggregateFunctionGroupUniqArray.

namespace parts {
namespace {

/// A set that lists its elements in the order of ClickHouse's hash table, because queries show that order. So it has
/// the same hashes, the same growth and the same linear probing. The zero or empty element comes first.
class TableOrderSet {
public:
    [[nodiscard]] size_t size() const { return elements_.size(); }
    [[nodiscard]] uint64_t heap_bytes() const {
        return bytes_.size() + elements_.size() * sizeof(Element) + slots_.size() * sizeof(uint32_t);
    }

    /// Makes room at once for `count` more numbers, if they alone would overfill the table.
    void expect(size_t count) {
        if (count > std::max(first_slots, slots_.size()) / 2)
            grow(std::bit_floor(size() + count - 1) * 4);
    }

    void insert(std::string_view bytes, bool is_number) {
        const bool is_zero = is_number ? bytes.find_first_not_of('\0') == std::string_view::npos : bytes.empty();
        if (slots_.empty())
            slots_.resize(is_number ? first_slots : first_slots / 2);
        const uint64_t hash = is_number ? mix64(fold_words(bytes)) : table_hash_of_text(bytes);
        uint32_t& slot = is_zero ? zero_ : slot_for(bytes, hash);
        if (slot != 0)
            return;
        elements_.push_back({bytes_.size(), bytes.size(), hash});
        put_bytes(bytes_, bytes);
        slot = static_cast<uint32_t>(elements_.size());
        if (!is_zero && size() > slots_.size() / 2)
            grow(slots_.size() * (slots_.size() >= size_t{1} << 23 ? 2 : 4));
    }

    template <class Visit>
    void for_each(Visit&& visit) const {
        if (zero_ != 0)
            visit(bytes_of(zero_));
        for (const uint32_t slot : slots_)
            if (slot != 0)
                visit(bytes_of(slot));
    }

private:
    static constexpr size_t first_slots = 16;
    struct Element {
        size_t start;
        size_t length;
        uint64_t hash;
    };

    [[nodiscard]] std::string_view bytes_of(uint32_t slot) const {
        return view(bytes_).substr(elements_[slot - 1].start, elements_[slot - 1].length);
    }

    uint32_t& slot_for(std::string_view bytes, uint64_t hash) {
        for (size_t place = hash;; ++place) {
            uint32_t& slot = slots_[place & (slots_.size() - 1)];
            if (slot == 0 || (elements_[slot - 1].hash == hash && bytes_of(slot) == bytes))
                return slot;
        }
    }

    /// Moves the elements within the enlarged table, and goes on through any run that has spilled past its old end.
    void grow(size_t new_size) {
        const size_t old_size = slots_.size();
        slots_.resize(new_size);
        for (size_t i = 0; i < old_size || (i < slots_.size() && slots_[i] != 0); ++i)
            if (slots_[i] != 0)
                std::swap(slots_[i], slot_for(bytes_of(slots_[i]), elements_[slots_[i] - 1].hash));
    }

    Bytes bytes_;
    Buffer<Element> elements_;
    /// An element's position plus one, or 0.
    std::vector<uint32_t> slots_;
    uint32_t zero_ = 0;
};

struct GroupUniqArrayFamily {
    using State = TableOrderSet;

    static Arguments prepare(Arguments arguments) { return arguments; }
    void add(State& set, Arguments arguments, size_t row) const { insert(set, form.of_row(*arguments[0], row)); }
    void merge(State& set, ByteReader& in) const {
        const uint64_t count = in.read_varint();
        Bytes stored;
        in.record(stored, [&] { form.skip(in, count); });
        // ClickHouse reads a state into a table of its own, and merges in that table's order.
        TableOrderSet other;
        if (form.kind == ElementForm::number)
            other.expect(count);
        for (ByteReader elements(view(stored)); !elements.at_end();)
            other.insert(form.read(elements), form.kind == ElementForm::number);
        if (form.kind == ElementForm::number && limit == UINT64_MAX) {
            if (set.size() == 0) {
                set = std::move(other);
                return;
            }
            set.expect(other.size());
        }
        other.for_each([&](std::string_view element) { insert(set, element); });
    }
    void skip(ByteReader& in) const { form.skip(in, in.read_varint()); }
    void write(State& set, Bytes& out) const {
        put_varint(out, set.size());
        set.for_each([&](std::string_view element) { form.write(element, out); });
    }
    static void write_canonical(State& set, Bytes& out) {
        uint64_t digest = 0;
        set.for_each([&](std::string_view element) { digest += city_hash64(element); });
        put(out, digest);
    }
    void write_result(State& set, Bytes& out) const {
        put_varint(out, set.size());
        set.for_each([&](std::string_view element) { form.write_row_binary(element, out); });
    }
    static uint64_t heap_bytes(const State& set) { return set.heap_bytes(); }
    void insert(State& set, std::string_view element) const {
        if (set.size() < limit)
            set.insert(element, form.kind == ElementForm::number);
    }

    ElementForm form;
    uint64_t limit = UINT64_MAX;
};

ElementForm set_element_form(const AggregateRequest& call, bool (*is_number)(const Type&)) {
    call.require(1, has_flat_form);
    const TypePtr& type = call.arguments[0];
    if (is_number(*type))
        return {type, ElementForm::number};
    return {type, is_contiguous(*type) ? ElementForm::contiguous : ElementForm::flat};
}

OwnedFunction make_group_uniq_array(const AggregateRequest& call) {
    const ElementForm form =
        set_element_form(call, [](const Type& type) { return is_basic_number(type) || type.id == TypeId::IPv4; });
    return make_function(
        GroupUniqArrayFamily{form, call.number(0, 1, UINT64_MAX).value_or(UINT64_MAX)},
        {.result = array_type(form.type), .ignores_order = call.parameters.empty(), .only_nulls = OnlyNulls::empty});
}

} // namespace

OwnedFunction with_distinct(const AggregateFunction& inner, const AggregateRequest& call) {
    const ElementForm form =
        set_element_form(call, [](const Type& type) { return type.is_integer() || type.is_float() || type.is_enum(); });
    return make_function(GroupUniqArrayFamily{form}, {.ignores_order = true, .only_nulls = inner.traits().only_nulls});
}

AggregateEntries group_uniq_array_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({{"groupUniqArray", make_group_uniq_array}});
    return entries;
}

} // namespace parts
