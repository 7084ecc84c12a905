package parquet

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"mrtools/internal/decimal"
)

func TestNumbersAgreeWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		n, scale := int64(r.Uint64())>>r.IntN(64), r.IntN(22)
		check := func(got []byte, want string) {
			if string(got) != "x"+want {
				t.Fatalf("%d, scale %d: got %s, want x%s", n, scale, got, want)
			}
		}
		exact := new(big.Rat).SetFrac(big.NewInt(n), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
		check(decimal.AppendSigned([]byte("x"), n), strconv.FormatInt(n, 10))
		check(appendDecimal([]byte("x"), n, scale), exact.FloatString(scale))
		wide := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(n>>56)), uint64(n<<8))
		check(appendWideDecimal([]byte("x"), wide, scale), new(big.Rat).Mul(exact, big.NewRat(256, 1)).FloatString(scale))
		if x, _ := exact.Float64(); math.Abs(x) >= 1e-6 {
			check(appendDouble([]byte("x"), x), strconv.FormatFloat(x, 'f', -1, 64))
		}
		nanoseconds := timestampMeaning(format.TimeUnit{Value: new(format.NanoSeconds)}, true).printInteger
		check(nanoseconds([]byte("x"), n), time.Unix(0, n).UTC().Format("2006-01-02T15:04:05.999999999-07:00"))
	}
}

func TestLz4MayBeFramedAsHadoopDoes(t *testing.T) {
	block := make([]byte, 64)
	size, err := lz4.CompressBlock([]byte("abc"), block, nil)
	if err != nil {
		t.Fatal(err)
	}
	framed := append([]byte{0, 0, 0, 3, 0, 0, 0, byte(size)}, block[:size]...)
	for want, stored := range map[string][]byte{"abc": block[:size], "abcabc": append(framed, framed...)} {
		got := make([]byte, len(want))
		if err := decompress(format.Lz4, got, stored); err != nil || string(got) != want {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}
