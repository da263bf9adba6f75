// A model with over 2³¹ transitions is too large for a test, so these take its arithmetic apart.

#include <array>
#include <numeric>

#include "io/hdf5/native_layout.hpp"
#include "io/hdf5/native_offsets.hpp"
#include "io/limits.hpp"
#include "support/failure.hpp"
#include "support/scratch_folder.hpp"

namespace valuerank {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr bool is_narrow = sizeof(Index) == 4;
constexpr Index billion = 1'000'000'000;

class LargeCounts : public testing::Test {
 protected:
  Communicator world = Communicator::world();
  test::ScratchFolder folder;
  std::string path = folder.path("large.h5");
};

TEST_F(LargeCounts, OffsetsAreJoinedAndSplitAgain) {
  // Each rank has one state with two actions.
  hdf5::Writer writer(world, path);
  hdf5::write_offsets(writer, world, hdf5::native::choices, std::array<Index, 2>{0, 2});
  hdf5::write_offsets(writer, world, hdf5::native::offsets,
                      std::array<Index, 3>{0, 7, 2 * billion});
  writer.commit({});

  const hdf5::Reader file(world, path);
  const hdf5::Extent own(file, true, Partition::even(world, world.size()));
  const Count first = Count{2} * billion * world.rank();
  EXPECT_THAT(own.offsets, ElementsAre(first, first + 7, first + Count{2} * billion));
  EXPECT_THAT(hdf5::counted_from_first(own.offsets, ""), ElementsAre(0, 7, 2 * billion));

  const Partition lopsided = Partition::on_first_rank(world, world.size());
  const hdf5::Extent all(file, true, lopsided);
  EXPECT_EQ(lopsided.balanced_by([&](Index i) { return all.entries_before(i); }).owned(), 1);
  if (!is_narrow || world.size() == 1) return;
  test::expect_failure(Fault::bad_input, "use more ranks, or build against a PETSc with 64", [&] {
    world.agree([&] { hdf5::counted_from_first(all.offsets, "the entries on one rank"); });
  });
}

TEST_F(LargeCounts, SlicesOfASparseFileLandInTheirPlaces) {
  constexpr hsize_t size = hsize_t{1} << 33U;
  // The first rank's slices straddle the limits of signed and unsigned 32-bit numbers.
  constexpr Count length = 10;
  const Count shift = length * world.rank() - length / 2;
  const std::array firsts{(Count{1} << 31) + shift, (Count{1} << 32) + shift};
  const auto places_from = [](Count first) {
    Buffer<Count> places(length);
    std::iota(places.begin(), places.end(), first);
    return places;
  };
  {
    const hdf5::Subject subject(Fault::internal, path);
    const hdf5::Handle file = subject.own(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT,
                                                    hdf5::parallel_access(subject, world).get()));
    const hdf5::Handle space = subject.own(H5Screate_simple(1, &size, nullptr));
    const hdf5::Handle layout = subject.own(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_fill_time(layout.get(), H5D_FILL_TIME_NEVER);
    const hdf5::Handle dataset =
        subject.own(H5Dcreate2(file.get(), "places", H5T_NATIVE_INT64, space.get(), H5P_DEFAULT,
                               layout.get(), H5P_DEFAULT));
    for (const Count first : firsts) {
      hdf5::write_slice(subject, dataset, H5T_NATIVE_INT64, first, length,
                        places_from(first).data());
    }
  }
  const hdf5::Reader file(world, path);
  const hdf5::Dataset dataset = file.dataset("/places");
  EXPECT_EQ(dataset.size(), size);
  for (const Count first : firsts)
    EXPECT_EQ(dataset.read<Count>(first, length), places_from(first));
  // Places that had wrapped around would have landed here.
  EXPECT_THAT(dataset.read<Count>(0, length), testing::Each(0));
}

TEST_F(LargeCounts, WhatExceedsTheBuildIsRefusedWithAdvice) {
  if (!is_narrow) GTEST_SKIP() << "no file can state a size beyond 64 bits";
  EXPECT_THAT(excess_of(Count{3} * billion, 0, 4096).value(), HasSubstr("64-bit indices"));
  EXPECT_THAT(excess_of(1000, Count{5} * billion, 2).value(), HasSubstr("at least 3 ranks"));
  EXPECT_EQ(excess_of(1000, Count{5} * billion, 4096), std::nullopt);
}

}  // namespace
}  // namespace valuerank
