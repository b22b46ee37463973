# Draws the blocks that charts.awk prints. charts.sh defines `format`.
canvas(width, height) = sprintf("%s size %d,%d font 'sans-serif,%d' noenhanced background 'white'", \
    format eq "svg" ? "svg" : "pngcairo", width, height, format eq "svg" ? 13 : 10)
file(name) = sprintf("bench-%s.%s", name, format)
colour(column) = strcol(column) eq "ours" ? 0x0b63c5 : 0x707880
translucent = 0x80000000

set border 1 linecolor "#707880"
set tics nomirror scale 0 textcolor "#202428"
set grid xtics linetype 1 linecolor "#e4e6e8"
unset key

eval "set terminal ".canvas(860, 440)
set output file("summary")
set title sprintf("Rate against the best peer in each of %d loads (dots), and its geometric mean (bar)", cell_count)
set xlabel "1 is that load's best peer; anything beyond 2 is drawn at 2"
set xrange [-0.03:2.03]
set xtics 0.25
set yrange [locks + 0.6:-0.2]
set rmargin at screen 0.84
set arrow from 1, graph 0 to 1, graph 1 nohead linecolor "#202428" dashtype 2
set label "mean" at 2.15, 0 center
set label "worst" at 2.35, 0 center
do for [i = 1:locks] {
    set label sprintf("%.2f", real(word($means[i], 2))) at 2.15, i center
    set label sprintf("%.2f", real(word($means[i], words($means[i])))) at 2.35, i center
}
plot $cells using ($2 > 2 ? 2 : $2):1:(colour(3) + translucent) pointtype 7 pointsize 0.7 linecolor rgb variable, \
     $means using 2:($1 - 0.36):(0):(0.72) with vectors nohead linewidth 3 linecolor "#202428", \
     $means using 2:1:ytic(4) with dots linecolor "#202428"
unset arrow
unset label
unset rmargin

if (relockers) {
    eval "set terminal ".canvas(860, 380)
    set output file("waits")
    set title sprintf("Worst wait while %d threads hold for 20 µs and relock at once", relockers)
    set xlabel "milliseconds; a wait cannot outlast its round"
    set xrange [0:*]
    set xtics autofreq
    set yrange [locks + 0.6:0.4]
    set offsets 0, graph 0.06
    plot $waits using 2:1:(0):2:($1 - 0.3):($1 + 0.3):(colour(3)):ytic(4) with boxxyerror fillstyle solid noborder linecolor rgb variable, \
         $waits using 2:1:(sprintf("%.1f", $2)) with labels left offset 0.5, 0
    unset offsets
}

eval "set terminal ".canvas(960, 640)
set output file("rates")
loads = "0/0 20/100 100/300 100/1000 1000/1000 20000/20000"
names = "ck_mcs ck_backoff pthread_spin select tbb abseil nsync adaptive_mutex pthread_mutex preload spinpark"
colours = "#bcbd22 #8c564b #d62728 #e377c2 #ff7f0e #9467bd #2ca02c #a8adb3 #404448 #5fb0f0 #0b63c5"
do for [i = 1:words(names)] {
    set style line i linecolor rgb word(colours, i) linewidth (i > 9 ? 3 : 1.2) pointtype 7 pointsize 0.35
}
set multiplot layout 2, 3 margins 0.06, 0.98, 0.17, 0.89 spacing 0.06, 0.12 \
    title "Million operations a second, by number of threads"
set autoscale
set datafile missing NaN
set border 3
set grid ytics
stats $grid using 1 nooutput
set logscale x 2
set xrange [1:STATS_max]
set yrange [0:*]
unset xlabel
do for [load in loads] {
    set title sprintf("hold/think %s ns", load) offset 0, -0.6
    if (load eq word(loads, words(loads))) {
        set key at screen 0.52, 0.06 center center vertical maxrows 2 Left reverse samplen 2
    }
    plot for [i = 1:words(names)] $grid \
        using 1:(strcol(3) eq word(names, i) && strcol(4) eq load ? $2 : NaN) \
        with linespoints linestyle i title word(names, i)
}
unset multiplot
