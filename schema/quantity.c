/* The one table of names and units. */
#include "schema/quantity.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define POUND_G 453.59237
#define GRAVITY 9.80665
#define POUND_FORCE_N (POUND_G / 1000 * GRAVITY)
#define FOOT_M 0.3048
#define INCH_M 0.0254
#define HP_KW (0.550 * FOOT_M * POUND_FORCE_N)
#define PS_KW (0.075 * GRAVITY)
#define US_GALLON_L 3.785411784

static const Unit speed_units[] = {
    {"rpm", "r/min", 1,
     "rpm rmin 1min min1 rmin1 umin umin1 upm trmin trmn trmin1 toursmin revmin revsmin 转分 转分钟 转每分"},
    {"rad_s", "rad/s", 30 / M_PI, "rads radps radsec rads1"},
    {"rev_s", "r/s", 60, "revs rps rs revsec"},
    {"krpm", "1000 r/min", 1000, "krpm rpmx1000 x1000rpm"},
    {0},
};

static const Unit torque_units[] = {
    {"nm", "Nm", 1, "nm newtonmeter newtonmeters newtonmetre newtonmetres 牛米"},
    {"lb_ft", "lb-ft", (POUND_FORCE_N * FOOT_M),
     "lbft ftlb lbfft ftlbf ftlbs lbsft clbft footpound footpounds poundfoot poundfeet"},
    {"lb_in", "lb-in", (POUND_FORCE_N * INCH_M), "lbin lbfin"},
    {"kgf_m", "kgf·m", GRAVITY, "kgfm kgm kpm mkg mkp mkgf"},
    {"dan_m", "daNm", 10, "danm mdan"},
    {"knm", "kNm", 1000, "knm"},
    {0},
};

static const Unit power_units[] = {
    {"kw", "kW", 1, "kw 千瓦"},        {"w", "W", 1e-3, "w watt watts"}, {"mw", "MW", 1000, "mw"},
    {"hp", "hp", HP_KW, "hp bhp chp"}, {"ps", "PS", PS_KW, "ps ch cv"},  {0},
};

static const Unit pressure_units[] = {
    {"bar", "bar", 1, "bar bars"},
    {"kpa", "kPa", 0.01, "kpa"},
    {"mpa", "MPa", 10, "mpa"},
    {"pa", "Pa", 1e-5, "pa"},
    {"psi", "psi", POUND_FORCE_N / (INCH_M * INCH_M) / 1e5, "psi"},
    {0},
};

static const Unit mass_flow_units[] = {
    {"g_h", "g/h", 1, "gh ghr ghour gh1 克小时"},
    {"g_s", "g/s", 3600, "gs gps gsec gs1 克秒"},
    {"g_min", "g/min", 60, "gmin"},
    {"mg_s", "mg/s", 3.6, "mgs"},
    {"kg_h", "kg/h", 1000, "kgh kghr kghour kgph kgh1 千克小时"},
    {"kg_min", "kg/min", 60e3, "kgmin"},
    {"kg_s", "kg/s", 3600e3, "kgs kgps kgsec kgs1"},
    {"lb_h", "lb/h", POUND_G, "lbh lbhr lbsh lbshr lbmh lbmhr lbhour pph"},
    {"lb_min", "lb/min", POUND_G * 60, "lbmin"},
    {0},
};

/* No spelling of a gallon says which gallon it is. */
static const Unit volume_flow_units[] = {
    {"l_h", "L/h", 1, "lh lhr lph lh1 ltrh literh litreh litersh litresh dm3h 升小时"},
    {"l_min", "L/min", 60, "lmin"},
    {"ml_min", "mL/min", 0.06, "mlmin ccmin cm3min"},
    {"ml_s", "mL/s", 3.6, "mls ccs ccsec cm3s"},
    {"us_gal_h", "US gal/h", US_GALLON_L, "usgalh usgalhr usgph"},
    {0},
};

/* For each cylinder, and each of its working strokes. */
static const Unit stroke_units[] = {
    {"mg_stroke", "mg/stroke", 1, "mgstroke mgstrk mgstk mgstr mgst mghub mgcp mgcoup mgcylcycle mgcyclecyl"},
    {0},
};

static const Unit heating_value_units[] = {
    {"mj_kg", "MJ/kg", 1, "mjkg kjg"},
    {"kj_kg", "kJ/kg", 1e-3, "kjkg jg"},
    {"btu_lb", "Btu/lb", 2.326e-3, "btulb btulbm"},
    {0},
};

static const Unit bsfc_units[] = {
    {"g_kwh", "g/kWh", 1, "gkwh gkwhr gpkwh gkwh1 gkw1h1 克千瓦时"},
    {"kg_kwh", "kg/kWh", 1000, "kgkwh kgkwhr"},
    {"lb_hp_h", "lb/(hp·h)", POUND_G / HP_KW, "lbhph lbhphr lbshph lbshphr lbbhph lbbhphr lbmhph lbmhphr"},
    {"g_ps_h", "g/(PS·h)", 1 / PS_KW, "gpsh gpshr gchh gcvh"},
    {"g_hp_h", "g/(hp·h)", 1 / HP_KW, "ghph ghphr gbhph gbhphr"},
    {"g_mj", "g/MJ", 3.6, "gmj"},
    {0},
};

static const Unit share_units[] = {
    {"pct", "%", 1, "pct percent prozent"},
    {"fraction", "fraction", 100, "fraction"},
    {0},
};

static const Unit time_units[] = {
    {"s", "s", 1, "s sec secs seconds 秒"},
    {"ms", "ms", 1e-3, "ms msec"},
    {"min", "min", 60, "min minutes"},
    {"h", "h", 3600, "h hr hours"},
    {0},
};

const Unit other_units[] = {
    {"deg", "deg", 1, ""},
    {"deg_btdc", "deg BTDC", 1, ""},
    {"deg_atdc", "deg ATDC", 1, ""},
    {"c", "°C", 1, ""},
    {"degc", "°C", 1, ""},
    {"ppm", "ppm", 1, ""},
    {"mbar", "mbar", 1, ""},
    {"hpa", "hPa", 1, ""},
    {"us", "µs", 1, ""},
    {"mm", "mm", 1, ""},
    {"fsn", "FSN", 1, ""},
    {"db", "dB", 1, ""},
    {"mg_kwh", "mg/kWh", 1, ""},
    {"km_h", "km/h", 1, ""},
    {"m_s", "m/s", 1, ""},
    {"g", "g", 1, ""},
    {"kg", "kg", 1, ""},
    {"kwh", "kWh", 1, ""},
    {0},
};

#define FUEL_WORDS                                                                                             \
    "fuel fc consumption kraftstoff verbrauch kraftstoffverbrauch carburant consommation conso 燃油 燃料 " \
    "油耗 油耗量 耗油量 消耗量"
#define LOAD_WORDS "load last charge 负荷 负载"
#define FUEL_NAMES                                                                                           \
    "diesel biodiesel gazole petrol gasoline benzin essence ethanol methanol hvo rme cng lng lpg "           \
    "b0 b7 b10 b20 b50 b100 e0 e10 e85 m100 柴油 汽油"
#define FUEL_HINTS "b bh fuela mf mdotf mfuel mdotfuel mk mkr ff qf cons " FUEL_NAMES

const Quantity quantities[QUANTITY_COUNT] = {
    [QUANTITY_SPEED] = {"speed_rpm", "speed", "speed", FAMILY_SPEED, true, speed_units,
                        .words = "speed spd drehzahl regime vitesse 转速 轉速",
                        .symbols = "n ne nmot neng rpm revs", .hints = "omega omegae ω ωe w we revolutions",
                        .telling = "rpm rmin 1min min1 umin trmin"},
    [QUANTITY_TORQUE] = {"torque_nm", "torque", "torque", FAMILY_LOAD, true, torque_units,
                         .words = "torque torq trq tq drehmoment moment couple 扭矩 转矩 轉矩 扭力",
                         .symbols = "m md me mmot meff ttq", .hints = "t te tb c q " LOAD_WORDS,
                         .telling = "nm lbft ftlb"},
    [QUANTITY_POWER] = {"power_kw", "power", "power", FAMILY_LOAD, false, power_units,
                        .words = "power pwr horsepower leistung puissance 功率", .symbols = "",
                        .hints = "p pe pb bp peff " LOAD_WORDS, .telling = "kw hp bhp horsepower"},
    [QUANTITY_BMEP] = {"bmep_bar", "bmep", "BMEP", FAMILY_LOAD, false, pressure_units,
                       .words =
                           "bmep pme meaneffectivepressure mitteldruck pressionmoyenneeffective 平均有效压力",
                       .symbols = "", .hints = "mep pe", .telling = ""},
    [QUANTITY_FUEL] = {"fuel_g_h", "fuel", "fuel flow", FAMILY_FUEL, false, mass_flow_units,
                       .words = FUEL_WORDS, .symbols = "", .hints = FUEL_HINTS, .telling = ""},
    [QUANTITY_BSFC] = {"bsfc_g_kwh", "bsfc", "BSFC", FAMILY_FUEL, true, bsfc_units,
                       .words =
                           "bsfc sfc sfoc specificfuelconsumption specificconsumption specfuelconsumption "
                           "spezifischerkraftstoffverbrauch spezifischerverbrauch spezkraftstoffverbrauch "
                           "spezverbrauch consommationspecifique consospecifique cse 燃油消耗率 燃料消耗率 "
                           "油耗率 耗油率 比油耗",
                       .symbols = "be beff ge", .hints = FUEL_WORDS " b cs csp",
                       .telling = "gkwh lbhph lbhphr"},
    [QUANTITY_FUEL_VOLUME] = {"fuel_l_h", "fuel", "fuel flow", FAMILY_FUEL, false, volume_flow_units,
                              .words = FUEL_WORDS, .symbols = "", .hints = FUEL_HINTS, .telling = ""},
    [QUANTITY_FUEL_STROKE] = {"fuel_mg_stroke", "fuel", "fuel per stroke", FAMILY_FUEL, false, stroke_units,
                              .words = FUEL_WORDS, .symbols = "", .hints = FUEL_HINTS, .telling = ""},
    [QUANTITY_EFFICIENCY] =
        {"efficiency_pct", "efficiency", "efficiency", FAMILY_FUEL, false, share_units,
         .words = "efficiency thermalefficiency fuelefficiency bte wirkungsgrad rendement 热效率 效率",
         .symbols = "", .hints = "eta etae η ηe", .telling = ""},
    [QUANTITY_LOAD_SHARE] =
        {"load_pct", "load", "load in per cent", FAMILY_LOAD, true, share_units,
         .words = "percentload pctload percenttorque pcttorque percentloadatcurrentspeed 负荷率",
         .symbols = "",
         .hints = LOAD_WORDS " loadfactor torque torq trq tq drehmoment moment couple 扭矩 转矩 "
                             "power pwr leistung puissance 功率",
         .telling = ""},
    [QUANTITY_HEATING_VALUE] =
        {"fuel_lhv_mj_kg", "fuel_lhv", "heating value", FAMILY_NONE, false, heating_value_units,
         .words = "lhv fuellhv lcv ncv heatingvalue lowerheatingvalue calorificvalue lowercalorificvalue "
                  "heizwert untererheizwert pci 低热值 热值",
         .symbols = "", .hints = "hu hi", .telling = ""},
    [QUANTITY_FULL_LOAD] = {"full_load_torque_nm", "full_load_torque", "full-load torque", FAMILY_NONE, true,
                            torque_units,
                            .words = "fullloadtorque mfull wottorque volllastmoment volllastdrehmoment "
                                     "couplepleinecharge 外特性扭矩",
                            .symbols = "", .hints = "fullload maxtorque maxtrq torquemax mmax volllast",
                            .telling = ""},
    [QUANTITY_MOTORING] = {"motoring_torque_nm", "motoring_torque", "motoring torque", FAMILY_NONE, true,
                           torque_units, .words = "motoringtorque dragtorque mdrag schleppmoment 倒拖扭矩",
                           .symbols = "", .hints = "motoring drag", .telling = ""},
    [QUANTITY_TIME] = {"time_s", "time", "time", FAMILY_NONE, false, time_units,
                       .words = "time elapsedtime zeit temps 时间", .symbols = "", .hints = "t",
                       .telling = ""},
};

const char neutral_words[] =
    "engine eng motor moteur brake effective eff effektiv effektive effektiver "
    "effektives effectif measured meas "
    "actual act ist mean avg average cycle observed obs net crank crankshaft rotational "
    "rotation fc map testbed mass "
    "flow rate meter volume massenstrom volumenstrom durchfluss debit massique "
    "horaire in en de du 发动机 發動機 引擎 有效 "
    "实测 流量 质量 小时";
const char weakening_words[] =
    "dyno dynamometer bremse frein shaft output corrected corr cor korr stp sae din total 测功机 修正";
const char fuel_names[] = FUEL_NAMES;

Meaning quantity_named(const char *name)
{
    for (QuantityId id = QUANTITY_SPEED; id < QUANTITY_COUNT; id++) {
        const Quantity *quantity = &quantities[id];
        size_t length = strlen(quantity->stem);
        if (strncmp(name, quantity->stem, length) != 0 || name[length] != '_')
            continue;
        for (const Unit *unit = quantity->units; unit->suffix; unit++)
            if (strcmp(name + length + 1, unit->suffix) == 0)
                return (Meaning){id, unit, unit == quantity->units ? CLAIM_CANONICAL : CLAIM_NAMED};
    }
    return (Meaning){0};
}

const char *name_canonical(const char *name)
{
    QuantityId id = quantity_named(name).quantity;
    return id ? quantities[id].name : name;
}

Family name_family(const char *name)
{
    return quantities[quantity_named(name).quantity].family;
}

/* Whether the end of a name is only the denominator of a unit that is in no list, as in air_m3_h. */
static bool is_denominator(const char *name, const char *end)
{
    static const char *const numerators[] = {"per", "mg", "ug", "μg", "m3", "ml", "mol", "kj", "mj", NULL};
    static const char *const denominators[] = {"s", "h", "kg", "kwh", NULL};
    g_autofree char *stem = g_strndup(name, (size_t)(end - name));
    const char *word = strrchr(stem, '_');
    return word && g_strv_contains(numerators, word + 1) && g_strv_contains(denominators, end + 1);
}

const char *unit_of_name(const char *name)
{
    /* From the left, so that g_s is found before s. */
    for (const char *end = strchr(name, '_'); end; end = strchr(end + 1, '_'))
        for (QuantityId id = QUANTITY_NONE; id < QUANTITY_COUNT; id++)
            for (const Unit *unit = id ? quantities[id].units : other_units; unit->suffix; unit++)
                /* A name that ends in "min" is a minimum more often than a time. */
                if (strcmp(end + 1, unit->suffix) == 0 && strcmp(end, "_min") != 0)
                    return is_denominator(name, end) ? "" : unit->symbol;
    return "";
}

const Unit *unit_of_symbol(QuantityId quantity, const char *symbol)
{
    for (const Unit *unit = quantities[quantity].units; symbol && unit->suffix; unit++)
        if (strcmp(unit->symbol, symbol) == 0)
            return unit;
    return quantities[quantity].units;
}

bool name_is_prediction(const char *name)
{
    static const char *const names[] = {"inside", "reachable", "gain_pct", "expected_mape_pct", NULL};
    return g_str_has_prefix(name, "predicted_") || g_str_has_prefix(name, "bsfc_low_") ||
           g_str_has_prefix(name, "bsfc_high_") || g_strv_contains(names, name);
}
