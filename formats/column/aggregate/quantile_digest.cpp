#include "formats/column/aggregate/family.h"

#include <algorithm>
#include <cmath>

// Must agree with ClickHouse's QuantileTDigest.

namespace parts {
namespace {

struct Centroid {
    float mean = 0;
    float weight = 0;
};

/// A t-digest. Its arithmetic follows ClickHouse's step by step, so that both round alike.
struct Digest {
    static constexpr size_t max_unmerged = 2048;
    static constexpr float epsilon = 0.01F;

    void add(Centroid centroid) {
        centroids.push_back(centroid);
        total += centroid.weight;
        if (++unmerged > max_unmerged)
            compress();
    }

    /// Joins neighbours while their weight stays below a bound that narrows towards both ends.
    void compress() {
        if (unmerged == 0)
            return;
        std::ranges::stable_sort(centroids, {}, &Centroid::mean);
        const auto spread = [this](double weight_below) { return weight_below / total * (1 - weight_below / total); };
        const double bound = total * epsilon * 4;
        size_t last = 0;
        double passed = 0;
        double mean = centroids[0].mean;
        double weight = centroids[0].weight;
        for (const Centroid next : std::span(centroids).subspan(1)) {
            const double room =
                bound * std::min(spread(passed + weight * 0.5), spread(passed + weight + next.weight * 0.5));
            if (weight + next.weight <= room && (mean == next.mean || (!std::isinf(mean) && !std::isinf(next.mean)))) {
                weight += next.weight;
                if (mean != next.mean)
                    mean += next.weight * (next.mean - mean) / weight;
            } else {
                passed += centroids[last++].weight;
                mean = next.mean;
                weight = next.weight;
            }
            centroids[last] = {static_cast<float>(mean), static_cast<float>(weight)};
        }
        centroids.resize(last + 1);
        total = passed + weight;
        unmerged = 0;
    }

    std::vector<Centroid> centroids;
    double total = 0;
    size_t unmerged = 0;
};

struct DigestFamily {
    using State = Digest;

    static WeightedRows prepare(Arguments arguments) { return WeightedRows(arguments); }
    static void add(State& digest, const WeightedRows& rows, size_t row) {
        if (rows.weights[row] != 0)
            digest.add({static_cast<float>(load_double(*rows.values.type, rows.values.bytes_at(row))),
                        static_cast<float>(rows.weights[row])});
    }
    static void merge(State& digest, ByteReader& in) {
        for (uint64_t left = read_count(in); left > 0; --left) {
            const auto centroid = in.read<Centroid>();
            if (!(centroid.weight > 0))
                throw bad_state(in);
            if (!std::isnan(centroid.mean))
                digest.add(centroid);
        }
    }
    static void skip(ByteReader& in) { in.skip(read_count(in), sizeof(Centroid)); }
    static void write(State& digest, Bytes& out) {
        digest.compress();
        put_varint(out, digest.centroids.size());
        for (const Centroid centroid : digest.centroids)
            put(out, centroid);
    }
    static uint64_t heap_bytes(const State& digest) { return digest.centroids.capacity() * sizeof(Centroid); }

    static uint64_t read_count(ByteReader& in) {
        const uint64_t count = in.read_varint();
        if (count > 65536)
            throw bad_state(in);
        return count;
    }
};

OwnedFunction make_quantile_digest(const AggregateRequest& call) {
    if (!is_basic_number(*quantile_value_type(call)))
        throw call.unsupported();
    return make_function(DigestFamily{}, quantile_traits(call, false));
}

} // namespace

AggregateEntries quantile_digest_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>(
        {{"quantileTDigest", make_quantile_digest}, {"quantileTDigestWeighted", make_quantile_digest}});
    return entries;
}

} // namespace parts
