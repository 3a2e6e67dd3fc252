// Writes 100,000 bytes and reads them back, without annotations.
#include <fstream>
#include <string>

int main() {
    {
        std::ofstream out("numbers");
        for (int i = 0; i < 10000; i++) out << 100000000 + i << '\n';
    }
    std::ifstream in("numbers");
    int lines = 0;
    for (std::string line; std::getline(in, line);) lines++;
    return lines != 10000;
}
