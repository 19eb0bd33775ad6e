// Each kind of resource and type, against an output that the test computes itself.

#include "tests/e2e/job_file/job_file_fixture.h"

namespace wgtune::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Resources = JobFileTest;

const std::string kLine = "global = [256]\nspace.local_x = [16, 64]\n";
const std::string kPlane = "global = [16, 8]\nspace.local = [[8, 8], [4, 2]]\n";

TEST_F(Resources, UniformBlockPushConstantsAndSeveralSets) {
  Glsl(R"(layout(local_size_x_id = 0) in;
    layout(set = 0, binding = 3) uniform Params { float scale; mat2 turn; float taps[2]; };
    layout(set = 2, binding = 0) readonly buffer Src { float src[]; };
    layout(set = 2, binding = 1) writeonly buffer Dst { float dst[]; };
    layout(push_constant) uniform Push { ivec2 shift; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      dst[i] = src[i] * scale + turn[1][0] + taps[i % 2] + shift.y;
    })");
  const std::string job = kLine + R"(
    push.shift = [1, -7]
    args.Params.values = { scale = 0.5, turn = [1, 2, 3, 4], taps = [10, 20] }
    args.src.fill = "iota"
    args."2.1".expect = "dst.bin")";
  const auto expected = [](size_t i) { return i * 0.5 + 3 + (i % 2 == 0 ? 10 : 20) - 7; };
  Array<float>("dst.bin", 256, expected);
  EXPECT_THAT(Tune(job), IsRightAtEachOf(2));

  Array<float>("dst.bin", 256, [&](size_t i) { return expected(i) + (i == 200 ? 1 : 0); });
  const Finished wrong = TryTune(job);
  EXPECT_NE(wrong.status, 0);
  EXPECT_THAT(wrong.out, HasSubstr("at byte 800"));
}

TEST_F(Resources, NarrowAndWideTypes) {
  Glsl(R"(#extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x_id = 0) in;
    layout(binding = 0) buffer Halves { float16_t halves[]; };
    layout(binding = 1) buffer Bytes { int8_t bytes[]; };
    layout(binding = 2) buffer Longs { uint64_t longs[]; };
    layout(binding = 3) buffer Doubles { double doubles[]; };
    layout(push_constant) uniform Push { uint64_t big; double fine; uint n; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      if (i >= n) return;
      bytes[i] = int8_t(-int(i % 100));
      longs[i] += big;
      doubles[i] = fine * i + double(halves[i]);
      halves[i] = float16_t(2);
    })");
  Array<uint16_t>("halves.bin", 253, [](size_t) { return 0x4000; });
  Array<int8_t>("bytes.bin", 253, [](size_t i) { return -static_cast<int>(i % 100); });
  Array<uint64_t>("longs.bin", 253, [](size_t i) { return (uint64_t{1} << 60) + i; });
  Array<double>("doubles.bin", 253, [](size_t i) { return 0x1p-30 * i + 1.5; });
  EXPECT_THAT(Tune(R"(
    global = [253]
    guarded = true
    tolerance = { rel = 0, abs = 0 }
    space.local_x = [16, 64]
    push = { big = "1 << 60", fine = 9.313225746154785e-10, n = 253 }
    args.halves = { fill = 1.5, expect = "halves.bin" }
    args.bytes.expect = "bytes.bin"
    args.longs = { fill = "iota", expect = "longs.bin" }
    args.doubles.expect = "doubles.bin")"),
              IsRightAtEachOf(2));
}

TEST_F(Resources, StructsACounterAndAGatherNeedNoFills) {
  Glsl(R"(layout(local_size_x_id = 0) in;
    struct Particle { vec3 at; uint kind; float mass; };
    layout(binding = 0) buffer Particles { uint moved; Particle particles[]; };
    layout(binding = 1) readonly buffer Masses { float masses[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      particles[i].at += masses[particles[i].kind] * particles[i].mass;
      atomicAdd(moved, 1);
    })");
  EXPECT_THAT(Tune(kLine + "args.masses.count = 5"), IsRightAtEachOf(2));
}

TEST_F(Resources, AliasedBindingsSharedMemoryAndDescriptorArrays) {
  Glsl(R"(layout(local_size_x_id = 0) in;
    layout(binding = 0) readonly buffer Parts { float v[]; } parts[2];
    layout(binding = 1) readonly buffer Ones { float ones[]; };
    layout(binding = 1) readonly buffer Fours { vec4 fours[]; };
    layout(binding = 2) readonly buffer Old { float old[]; };
    layout(binding = 3) writeonly buffer Sum { float sum[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      sum[i] = old[i] + parts[0].v[i] * parts[1].v[i] + ones[i] + fours[i / 4].y;
    })");
  Array<float>("sum.bin", 256, [](size_t i) { return 100 + 2 * 3 + i + (i / 4 * 4 + 1); });
  EXPECT_THAT(Tune(kLine + R"(
    args.parts.fill = 2
    args."parts[1]".fill = 3
    args.fours = { bytes = 1024, fill = "iota" }
    args.old.same_as = "sum"
    args.sum = { fill = 100, expect = "sum.bin" })"),
              IsRightAtEachOf(2));
}

TEST_F(Resources, DeviceAddressesInPushConstantsAndBlocks) {
  Glsl(R"(#extension GL_EXT_buffer_reference : require
    layout(local_size_x_id = 0) in;
    layout(buffer_reference) buffer Words { uint v[]; };
    layout(push_constant) uniform Push { uint add; Words src; };
    layout(binding = 0) uniform Table { uint times; Words dst; };
    void main() { uint i = gl_GlobalInvocationID.x; dst.v[i] = src.v[i] * times + add; })");
  Array<uint32_t>("dst.bin", 256, [](size_t i) { return i * 3 + 5; });
  EXPECT_THAT(Tune(kLine + R"(
    push.add = 5
    args.Table.values.times = 3
    args.src.fill = "iota"
    args.dst.expect = "dst.bin")"),
              IsRightAtEachOf(2));
}

TEST_F(Resources, StorageAndSampledImages) {
  Glsl(R"(layout(local_size_x_id = 0, local_size_y_id = 1) in;
    layout(binding = 0) uniform sampler2D photo;
    layout(binding = 1, rgba8) uniform writeonly image2D mirrored;
    layout(binding = 2) uniform texture1D ramp;
    layout(binding = 3) uniform sampler smoothly;
    layout(binding = 4, r32f) uniform writeonly image2D between;
    void main() {
      ivec2 p = ivec2(gl_GlobalInvocationID.xy);
      imageStore(mirrored, ivec2(15 - p.x, p.y), textureLod(photo, (p + 0.5) / vec2(16, 8) + 1, 0));
      imageStore(between, p, textureLod(sampler1D(ramp, smoothly), p.x + 1.0, 0));
    })");
  const auto photo = Array<uint8_t>("photo.bin", 16 * 8 * 4, [](size_t i) { return i * 7; });
  Array<uint8_t>("mirrored.bin", photo.size(), [&](size_t i) { return photo[i ^ (15 * 4)]; });
  Array<float>("between.bin", 16 * 8, [](size_t i) { return i % 16 + 0.5; });
  EXPECT_THAT(Tune(kPlane + R"(
    args.photo = { format = "rgba8", fill.file = "photo.bin", sampler.addressing = "repeat" }
    args.mirrored.expect = "mirrored.bin"
    args.ramp = { extent = [32], format = "r32f", fill = "iota" }
    args.smoothly.sampler = { linear = true, unnormalized = true }
    args.between.expect = "between.bin")"),
              IsRightAtEachOf(2));
}

TEST_F(Resources, VolumesLayersCubesAndTexelBuffers) {
  Glsl(R"(layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
    layout(binding = 0) uniform usampler2DArray layers;
    layout(binding = 1) uniform isamplerBuffer table;
    layout(binding = 2) uniform samplerCube sky;
    layout(binding = 3, r32ui) uniform uimage3D volume;
    layout(binding = 4, r32f) uniform writeonly imageBuffer line;
    void main() {
      ivec3 p = ivec3(gl_GlobalInvocationID);
      imageStore(volume, p, imageLoad(volume, p) + texelFetch(layers, p, 0).g + texelFetch(table, p.z).r);
      imageStore(line, (p.z * 4 + p.y) * 8 + p.x, textureLod(sky, vec3(p + 1), 0) * p.x);
    })");
  Array<uint32_t>("volume.bin", 128, [](size_t i) { return 1000 + (2 * i + 1) + i / 32; });
  Array<float>("line.bin", 128, [](size_t i) { return 0.25 * (i % 8); });
  EXPECT_THAT(Tune(R"(
    global = [8, 4, 4]
    space.local = [[4, 4, 4], [8, 1, 2]]
    args.layers = { format = "rg16ui", fill = "iota" }
    args.table = { count = 4, format = "r8i", fill = "iota" }
    args.sky = { format = "rgba16f", fill = 0.25 }
    args.volume = { fill = 1000, expect = "volume.bin" }
    args.line.expect = "line.bin")"),
              IsRightAtEachOf(2));
}

TEST_F(Resources, AWrongImageLoses) {
  Glsl(R"(layout(local_size_x_id = 0, local_size_y_id = 1) in;
    layout(binding = 0, rgba16f) uniform readonly image2D src;
    layout(binding = 1, rgba8) uniform writeonly image2D dst;
    void main() {
      ivec2 p = ivec2(gl_GlobalInvocationID.xy);
      if (gl_WorkGroupSize.x == 8 || p != ivec2(15, 7)) imageStore(dst, p, imageLoad(src, p));
    })");
  const v1::Job job = Tune(kPlane);
  EXPECT_THAT(Right(job), ElementsAre("8x8x1"));
  EXPECT_THAT(WithStatus(job, v1::Candidate::WRONG), ElementsAre("4x2x1"));
}

TEST_F(Resources, MistakesNameTheirLine) {
  Glsl(R"(layout(local_size_x_id = 0) in;
    layout(binding = 0) writeonly buffer Dst { float dst[]; };
    layout(binding = 1) readonly buffer Weights { float taps[25]; } weights;
    void main() { dst[gl_GlobalInvocationID.x] = weights.taps[gl_GlobalInvocationID.x % 25]; })");
  const Finished small = TryTune(kLine + "[args.weights]\ncount = 9");
  EXPECT_EQ(small.status, 2);
  EXPECT_THAT(small.err,
              AllOf(HasSubstr("job.toml:5: args.weights.count: "), HasSubstr("set count = 25")));
  const Finished overrun = TryTune(kLine + "[args.dst]\ncount = 250");
  EXPECT_EQ(overrun.status, 2);
  EXPECT_THAT(overrun.err, HasSubstr("dst"));
  EXPECT_THAT(Tune(kLine), IsRightAtEachOf(2));
}

}  // namespace
}  // namespace wgtune::e2e
