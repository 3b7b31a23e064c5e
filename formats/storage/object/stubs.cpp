#include "formats/storage/object/stubs.h"

#include "formats/base/quoting.h"
#include "formats/base/text_scanner.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_set>

namespace parts {
namespace {

constexpr uint64_t first_version_with_flag = 3;
constexpr uint64_t first_version_with_inline_bytes = 4;
constexpr uint64_t last_stub_version = 5;
/// A bucket in which this many blobs in a row are missing is taken to be the wrong one, or not mounted.
constexpr size_t blobs_to_probe = 1000;

/// Such a text is a SQL string without its quotes.
std::string unescaped_line(TextScanner& in) {
    const std::string_view line = in.until('\n');
    if ((line.size() - (line.find_last_not_of('\\') + 1)) % 2 != 0)
        throw in.damaged("a line of the stub ends in a backslash");
    size_t position = 0;
    return unquote('\n' + std::string(line) + '\n', position);
}

class StubFiles final : public ObjectFiles, public std::enable_shared_from_this<StubFiles> {
public:
    StubFiles(Storage stubs, std::string root, Bucket bucket)
        : ObjectFiles(std::move(bucket)), stubs_(std::move(stubs)), root_(std::move(root)) {}

    [[nodiscard]] StorageTraits traits() const override {
        StorageTraits traits = stubs_.traits();
        traits.is_in_bucket = true;
        return traits;
    }
    [[nodiscard]] EntryKind kind_of(const std::string& path) const override { return stubs_.files().kind_of(path); }
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override {
        return stubs_.list(directory);
    }
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override {
        return stubs_.file_size(path) ? std::optional(stub_at(path).size) : std::nullopt;
    }
    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override;
    void expect_reading(const std::string& path) const override { stubs_.files().expect_reading(path); }

    [[nodiscard]] BlobCount unreferenced_blobs() const override {
        require_bucket(root_);
        std::unordered_set<std::string> referenced;
        visit_blobs([&](const ObjectStub::Blob& blob) {
            referenced.insert(base_name(blob.key));
            return true;
        });
        BlobCount count;
        visit_files({}, bucket().directory(), [&](const std::string& path) {
            if (referenced.contains(base_name(path)) || is_within(path, root_))
                return true;
            // A server writes a blob for an empty file too, and leaves it out of the stub.
            if (const uint64_t size = Storage().file_size(path).value_or(0); size != 0)
                count = {count.blobs + 1, count.bytes + size};
            return true;
        });
        return count;
    }

    /// `path` is that of the stub.
    [[nodiscard]] std::shared_ptr<const ReadableFile> open_blob(const std::string& key, const std::string& path) const {
        const std::optional<std::string> file = bucket().find(key);
        if (!file) {
            require_bucket(path);
            throw Error::damaged("its blob " + quote(key) + " is missing from " + bucket().directory(),
                                 "if that is a copy of the bucket, sync it again; else restore this part")
                .in(path);
        }
        is_reached_ = true;
        return Storage().open(*file);
    }

private:
    [[nodiscard]] ObjectStub stub_at(const std::string& path) const try {
        const std::string text = stubs_.read(path);
        // FREEZE of a replicated table writes this file beside the stubs, as it is.
        if (path.ends_with("/frozen_metadata.txt") && !looks_like_stub(text))
            return {.inline_bytes = text, .size = text.size()};
        return ObjectStub::parse(text);
    } catch (const Error& error) {
        throw error.in(path);
    }

    void visit_blobs(const std::function<bool(const ObjectStub::Blob&)>& visit) const {
        visit_files(stubs_, root_, [&](const std::string& path) {
            try {
                return std::ranges::all_of(stub_at(path).blobs, visit);
            } catch (const Error& error) {
                // The tree also holds plain files, and a running server removes stubs.
                if (error.kind != ErrorKind::damaged)
                    throw;
                return true;
            }
        });
    }

    /// An empty mount point must not pass for a bucket that has lost everything.
    void require_bucket(const std::string& path) const {
        std::call_once(probed_, [&] {
            size_t tried = 0;
            if (!is_reached_ && is_directory(bucket().directory()))
                visit_blobs([&](const ObjectStub::Blob& blob) {
                    if (bucket().find(blob.key))
                        is_reached_ = true;
                    return !is_reached_ && ++tried < blobs_to_probe;
                });
        });
        if (!is_reached_)
            throw bucket().why_unavailable().in(path);
    }

    Storage stubs_;
    std::string root_;
    mutable std::once_flag probed_;
    mutable std::atomic<bool> is_reached_ = false;
};

/// Looked for in the bucket only when it is read.
class BlobFile final : public ReadableFile {
public:
    BlobFile(std::string path, std::shared_ptr<const StubFiles> disk, ObjectStub::Blob blob)
        : ReadableFile(std::move(path)), disk_(std::move(disk)), blob_(std::move(blob)) {}

    [[nodiscard]] uint64_t size() const override { return blob_.size; }

    void read(uint64_t offset, char* out, size_t count) const override {
        std::unique_lock lock(opening_);
        if (!file_)
            file_ = disk_->open_blob(blob_.key, path());
        lock.unlock();
        if (const uint64_t found = file_->size(); offset + count > found)
            throw Error::damaged("its blob " + quote(blob_.key) + " is short: it has " + std::to_string(found) +
                                 " bytes of " + std::to_string(blob_.size))
                .in(path());
        file_->read(offset, out, count);
    }

private:
    std::shared_ptr<const StubFiles> disk_;
    ObjectStub::Blob blob_;
    mutable std::mutex opening_;
    mutable std::shared_ptr<const ReadableFile> file_;
};

std::shared_ptr<const ReadableFile> StubFiles::open(const std::string& path) const {
    ObjectStub stub = stub_at(path);
    if (!stub.inline_bytes.empty())
        return file_in_memory(path, std::move(stub.inline_bytes));
    std::vector<FilePiece> pieces;
    for (const ObjectStub::Blob& blob : stub.blobs)
        if (blob.size != 0)
            pieces.push_back({std::make_shared<const BlobFile>(path, shared_from_this(), blob), 0, blob.size});
    return join_pieces(path, std::move(pieces));
}

} // namespace

ObjectStub ObjectStub::parse(std::string_view text) {
    if (!looks_like_stub(text))
        throw Error::damaged("the file lies on an object storage disk, but is no list of blobs");
    TextScanner in(text);
    const uint64_t version = in.number_until('\n');
    if (version == 0 || version > last_stub_version)
        throw Error::refused("the list of blobs has the unknown version " + std::to_string(version));
    const uint64_t count = in.number_until('\t');
    const uint64_t total = in.number_until('\n');
    ObjectStub stub;
    for (uint64_t i = 0; i < count; ++i) {
        const uint64_t size = in.number_until('\t');
        if (size > total - stub.size)
            throw in.damaged("the blobs are larger than their stated total");
        stub.blobs.push_back({size, unescaped_line(in)});
        stub.size += size;
    }
    if (stub.size != total)
        throw in.damaged("the blobs are smaller than their stated total");
    in.number_until('\n'); // Further links to the file.
    if (version >= first_version_with_flag)
        in.number_until('\n'); // Whether it is read-only.
    if (version >= first_version_with_inline_bytes)
        stub.inline_bytes = unescaped_line(in);
    if (!stub.inline_bytes.empty())
        stub.size = stub.inline_bytes.size();
    return stub;
}

bool looks_like_stub(std::string_view text) {
    for (const char delimiter : {'\n', '\t', '\n'}) {
        const size_t end = text.find_first_not_of("0123456789");
        if (end == 0 || end == std::string_view::npos || text[end] != delimiter)
            return false;
        text.remove_prefix(end + 1);
    }
    return true;
}

std::shared_ptr<const ObjectFiles> open_stubs(Storage stubs, std::string root, Bucket bucket) {
    return std::make_shared<StubFiles>(std::move(stubs), std::move(root), std::move(bucket));
}

} // namespace parts
