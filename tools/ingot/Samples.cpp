#include "tools/ingot/Samples.h"

#include "runtime/support/Error.h"
#include "runtime/support/File.h"

#include <png.h>

#include <array>
#include <cmath>
#include <numbers>
#include <random>

namespace fs = std::filesystem;

namespace ingot {
namespace {

/// The standard fixes an engine's numbers, but not a distribution's.
class Dice {
public:
  double uniform(double Low, double High) {
    return Low + (High - Low) * static_cast<double>(Engine()) / 0x1p32;
  }
  template <size_t Count>
  const char *pick(const std::array<const char *, Count> &Choices) {
    return Choices[Engine() % Count];
  }

private:
  std::mt19937 Engine;
};

struct Figure {
  const char *Name;
  /// Whether it covers a point, where it reaches from -1 to 1 on both axes.
  bool (*Covers)(double X, double Y);
};

} // namespace

void writeSampleTable(const fs::path &Folder) {
  constexpr std::array Rings{"inner", "middle", "outer"};
  Dice Random;
  std::string Text = "x,y,ring\n";
  for (size_t Row = 0; Row < 600; ++Row) {
    size_t Ring = Row % Rings.size();
    double Radius = static_cast<double>(Ring) + Random.uniform(0.6, 1.4);
    double Angle = Random.uniform(0, 2 * std::numbers::pi);
    Text += fmt::format("{:.3f},{:.3f},{}\n", Radius * std::cos(Angle),
                        Radius * std::sin(Angle), Rings[Ring]);
  }
  runtime::updateFile(Folder / "data.csv", Text);
}

static void writePicture(const fs::path &Path, const Figure &Drawn,
                         Dice &Random) {
  constexpr int Side = 32, Channels = 3;
  double Radius = Random.uniform(7, 11), Left = Random.uniform(12, 20),
         Top = Random.uniform(12, 20);
  std::array<double, Channels> Colour{};
  for (double &Each : Colour)
    Each = Random.uniform(100, 200);
  std::vector<uint8_t> Pixels;
  for (int Y = 0; Y < Side; ++Y)
    for (int X = 0; X < Side; ++X)
      for (double Each : Colour) {
        bool Inside = Drawn.Covers((X - Left) / Radius, (Y - Top) / Radius);
        Pixels.push_back(
            static_cast<uint8_t>((Inside ? Each : 0) + Random.uniform(0, 50)));
      }

  png_image Image{};
  Image.version = PNG_IMAGE_VERSION;
  Image.width = Image.height = Side;
  Image.format = PNG_FORMAT_RGB;
  if (!png_image_write_to_file(&Image, Path.c_str(), 0, Pixels.data(), 0,
                               nullptr))
    throw runtime::Error("cannot write '{}': {}", Path.string(), Image.message);
}

void writeSampleImages(const fs::path &Folder) {
  constexpr std::array<Figure, 3> Figures{{
      {"cross",
       [](double X, double Y) {
         auto [Near, Far] = std::minmax({std::abs(X), std::abs(Y)});
         return Near < 0.25 && Far < 1;
       }},
      {"disc", [](double X, double Y) { return std::hypot(X, Y) < 1; }},
      {"frame",
       [](double X, double Y) {
         double Far = std::max(std::abs(X), std::abs(Y));
         return Far > 0.7 && Far < 1;
       }},
  }};
  Dice Random;
  for (const Figure &Each : Figures) {
    fs::path Class = Folder / "data" / Each.Name;
    fs::create_directories(Class);
    for (int Number = 0; Number < 50; ++Number)
      writePicture(Class / fmt::format("{}.png", Number), Each, Random);
  }
}

void writeSampleText(const fs::path &Folder) {
  constexpr std::array Traits{"small", "quiet", "hungry", "clever", "old"};
  constexpr std::array Animals{"fox", "heron", "badger", "otter", "owl"};
  constexpr std::array Deeds{"watches", "follows", "greets", "avoids"};
  constexpr std::array Places{"by the river", "in the wood", "at dawn"};
  Dice Random;
  std::string Text;
  for (int Line = 0; Line < 1000; ++Line) {
    // A list's items are evaluated in order, and a call's arguments are not.
    std::array Words{Random.pick(Traits), Random.pick(Animals),
                     Random.pick(Deeds), Random.pick(Animals),
                     Random.pick(Places)};
    Text += fmt::format("The {} {} {} the {} {}.\n", Words[0], Words[1],
                        Words[2], Words[3], Words[4]);
  }
  runtime::updateFile(Folder / "data.txt", Text);
}

} // namespace ingot
