package plot

import (
	"bytes"
	"image/color"
	"image/png"
	"testing"
)

func typeface(t *testing.T) *Typeface {
	t.Helper()
	face, err := NewTypeface(nil)
	if err != nil {
		t.Fatal(err)
	}
	return face
}

func TestAPNGHasEachShapeWhereTheDrawingDoes(t *testing.T) {
	c := &canvas{}
	c.grouped(group{shift: point{10, 0}, clip: &box{0, 0, 20, 20}}, func() { c.rect(box{0, 0, 80, 10}, "#0000ff", 1) })
	c.stroke([]point{{0, 30}, {40, 30}, {40, 40}}, style{colour: "#f00", dash: []float64{10, 5}}, 4)
	c.stroke([]point{{0, 50}, {40, 50}, {40, 60}}, style{colour: "#000", faded: 0.8}, 4)
	c.text(point{96, 10}, "end", "#000", "█")
	data, err := Drawing{frame: box{0, 0, 96, 64}, items: c.items}.PNG(typeface(t))
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil || picture.Bounds().Dx() != dotsPerInch {
		t.Fatalf("an inch is not %d dots (%v)", dotsPerInch, err)
	}
	white, red, grey := color.RGBA{255, 255, 255, 255}, color.RGBA{255, 0, 0, 255}, color.RGBA{204, 204, 204, 255}
	for at, want := range map[point]color.RGBA{
		{5, 5}: white, {15, 5}: {0, 0, 255, 255}, {25, 5}: white, // shifted, and clipped
		{5, 30}: red, {12, 30}: white, {17, 30}: red, {5, 33}: white, {40, 37}: red, // dashed, around a corner
		{20, 50}: grey, {39.5, 50.5}: grey, // no darker where its pieces overlap
		{92, 10}: {0, 0, 0, 255}, {84, 10}: white, // text that ends at its anchor
	} {
		if got := picture.At(int(at.x*dotsPerInch/96), int(at.y*dotsPerInch/96)); got != want {
			t.Errorf("at %v it is %v, want %v", at, got, want)
		}
	}
}

func TestTextThatWouldComeOutWrongIsFound(t *testing.T) {
	c := &canvas{}
	c.text(point{}, "start", ink, "Łódź Доход α−β ↑ e\u0301", "年年 שם")
	lacking, unshaped := typeface(t).Unset(Drawing{items: c.items})
	if string(lacking) != "年" || string(unshaped) != "שם" {
		t.Errorf("%q is lacking, and %q unshaped", string(lacking), string(unshaped))
	}
}
